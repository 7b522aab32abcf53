/* Turns cells into lines. A sign of -1 takes back what +1 has added, as unsigned sums wrap. */
#include "tools/monitor/ledger.h"

#include <stdlib.h>

#include "buffer/annotation.h"
#include "tools/base/messages.h"

#define PLUS ((uint64_t)1)
#define MINUS UINT64_MAX

struct entry_cell {
    uint32_t function;
    uint32_t part;
    uint64_t words[CELL_WORDS];
};

/* KIND_API for the categories that have no kind of their own. */
static enum line_kind kind_of(const struct ledger *ledger, uint32_t function)
{
    static const enum line_kind kinds[CATEGORY_COUNT] = {
        [CATEGORY_OTHER] = KIND_API,
        [CATEGORY_LAUNCH] = KIND_KERNEL,
        [CATEGORY_MEMCPY] = KIND_MEMCPY,
        [CATEGORY_MEMSET] = KIND_MEMSET,
        [CATEGORY_MEMORY] = KIND_MEMORY,
        [CATEGORY_SYNC] = KIND_API,
        [CATEGORY_COLLECTIVE] = KIND_COMMUNICATION,
        [CATEGORY_BUILD] = KIND_API,
    };
    return function < ledger->function_count ? kinds[ledger->functions[function].category]
                                             : KIND_API;
}

static uint64_t line_order(enum line_kind kind, int device, enum direction direction)
{
    return (uint64_t)kind << 32 | (uint64_t)(device + 1) << 8 | direction;
}

static void add_to_line(struct ledger *ledger, enum line_kind kind, int device,
                        enum direction direction, struct figures figures, uint64_t sign)
{
    uint64_t wanted = line_order(kind, device, direction);
    size_t at = 0;
    uint64_t order = UINT64_MAX;
    for (; at < ledger->line_count; at++) {
        const struct ledger_line *line = &ledger->lines[at];
        if ((order = line_order(line->kind, line->device, line->direction)) >= wanted)
            break;
    }
    if (order != wanted) {
        array_grow(&ledger->lines, &ledger->line_count, sizeof(struct ledger_line));
        memmove(ledger->lines + at + 1, ledger->lines + at,
                (ledger->line_count - 1 - at) * sizeof(struct ledger_line));
        ledger->lines[at] = (struct ledger_line){kind, device, .direction = direction};
    }
    figures_add(&ledger->lines[at].sums, &figures, sign);
}

/* Bytes of different kinds make no sum, so those of all calls are those of the copies. */
static void add_work(struct ledger *ledger, enum line_kind kind, struct tally_share share,
                     struct figures figures, uint64_t sign)
{
    bool has_direction = kind == KIND_MEMCPY && share.direction < DIRECTION_COUNT;
    add_to_line(ledger, kind, (int)share.device - 1, has_direction ? share.direction : 0, figures,
                sign);
    if (kind == KIND_MEMCPY)
        add_to_line(ledger, KIND_API, NO_DEVICE, 0, (struct figures){{[BYTES] = figures.of[BYTES]}},
                    sign);
}

static struct figures figures_of(enum record_kind record_kind, uint64_t calls, uint64_t ticks,
                                 uint64_t bytes)
{
    return record_kind == RECORD_KIND_SPAN
               ? (struct figures){{[SPANS] = calls, [SPAN_TIME] = ticks}}
               : (struct figures){{calls, ticks, bytes}};
}

/* A function's calls stand without a device, until its shares move them to theirs. */
static void add_share(struct ledger *ledger, enum record_kind record_kind,
                      const struct entry_cell *cell, uint64_t sign)
{
    enum line_kind kind = kind_of(ledger, cell->function);
    struct tally_share share = share_of_part(cell->part);
    const uint64_t *words = cell->words;
    struct figures figures =
        figures_of(record_kind, words[SHARE_CALLS], words[SHARE_TICKS], words[SHARE_BYTES]);
    if (kind == KIND_API)
        return;
    add_work(ledger, kind, (struct tally_share){0}, figures, -sign);
    /* Work that a runtime hands on to its driver has been counted there. */
    if (share.outer == OUTER_NOT_KNOWN || kind_of(ledger, share.outer) == kind)
        figures = figures_of(record_kind, 0, 0, words[SHARE_BYTES] - words[SHARE_REPEATED_BYTES]);
    add_work(ledger, kind, share, figures, sign);
}

static void add_to_function(struct ledger *ledger, const struct entry_cell *cell, uint64_t sign)
{
    struct board_function *row = ledger_function_row(ledger, cell->function);
    if (!row)
        return;
    struct function_sums *sums = &row->sums;
    struct clock_scale scale = ledger_scale(ledger);
    const uint64_t *words = cell->words;
    for (uint32_t i = 0; cell->part && i < CELL_WORDS; i++) {
        uint64_t ticks = histogram_middle((cell->part - 1) * CELL_WORDS + i);
        if (words[i])
            sums->histogram[histogram_bucket(clock_to_ns(scale, ticks))] += sign * words[i];
    }
    if (cell->part)
        return;
    sums->calls += sign * sums_calls(words);
    sums->errors += sign * words[SUM_ERRORS];
    sums->timed += sign * words[SUM_TIMED];
    sums->ns += sign * clock_to_ns(scale, words[SUM_TICKS]);
    sums->self_ns += sign * clock_to_ns(scale, words[SUM_TICKS] - words[SUM_NESTED]);
}

static bool is_marker(uint32_t annotation)
{
    return annotation == ANNOTATION_RANGE || annotation == ANNOTATION_MARK ||
           annotation == ANNOTATION_ENDED || annotation >= ANNOTATION_SHORT;
}

static void add_cell(struct ledger *ledger, enum record_kind record_kind,
                     const struct entry_cell *cell, uint64_t sign)
{
    if (cell->part >= SHARE_PART && record_kind != RECORD_KIND_ANNOTATION)
        add_share(ledger, record_kind, cell, sign);
    if (cell->part < SHARE_PART && record_kind == RECORD_KIND_CALL)
        add_to_function(ledger, cell, sign);
    if (cell->part)
        return;
    const uint64_t *words = cell->words;
    uint64_t calls = sums_calls(words);
    struct figures unsized = figures_of(record_kind, calls, words[SUM_TICKS], 0);
    enum line_kind kind = kind_of(ledger, cell->function);
    if (record_kind == RECORD_KIND_CALL)
        add_to_line(ledger, KIND_API, NO_DEVICE, 0, unsized, sign);
    if (record_kind == RECORD_KIND_ANNOTATION && is_marker(cell->function))
        add_to_line(ledger, KIND_MARKER, NO_DEVICE, 0, unsized, sign);
    if (record_kind != RECORD_KIND_ANNOTATION && kind != KIND_API)
        add_work(ledger, kind, (struct tally_share){0},
                 figures_of(record_kind, calls, words[SUM_TICKS], words[SUM_BYTES]), sign);
}

void ledger_drop(struct ledger *ledger, struct ledger_entry *entry, bool withdraws)
{
    for (size_t i = 0; withdraws && i < entry->count; i++)
        add_cell(ledger, entry->record_kind, &entry->cells[i], MINUS);
    free(entry->cells);
    *entry = (struct ledger_entry){0};
}

void ledger_enter(struct ledger *ledger, struct ledger_entry *entry, enum record_kind record_kind,
                  struct tally *totals, bool is_addition)
{
    for (size_t i = 0; is_addition && i < entry->count; i++)
        tally_merge(totals, entry->cells[i].function, entry->cells[i].part, entry->cells[i].words);
    must(totals->error);
    ledger_drop(ledger, entry, true);
    entry->record_kind = record_kind;
    bool wants_buckets = ledger->board->has_functions && record_kind == RECORD_KIND_CALL;
    for (size_t i = 1; i <= totals->cells->last; i++) {
        const struct tally_cell *cell = &totals->cells->cell[i];
        if (cell_part(cell) && cell_part(cell) < SHARE_PART && !wants_buckets)
            continue;
        struct entry_cell *kept = array_grow(&entry->cells, &entry->count, sizeof(*kept));
        kept->function = cell_function(cell);
        kept->part = cell_part(cell);
        memcpy(kept->words, cell->words, sizeof(kept->words));
        entry->records += kept->part ? 0 : sums_calls(kept->words);
        add_cell(ledger, record_kind, kept, PLUS);
    }
}

void ledger_note_clock(struct ledger *ledger, struct clock_pair clock)
{
    if (clock.ticks > ledger->clock.ticks)
        ledger->clock = clock;
}

/* All ticks so far are converted each time, so a better length of a tick corrects earlier lines. */
static void settle_line(struct ledger_line *line, struct clock_scale scale)
{
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        uint64_t sum = line->sums.of[i] > INT64_MAX ? 0 : line->sums.of[i];
        sum = i == TIME || i == SPAN_TIME ? clock_to_ns(scale, sum) : sum;
        line->fresh.of[i] = sum - LESSER(sum, line->told.of[i]);
    }
    if (figures_are_idle(&line->fresh))
        line->fresh = (struct figures){{0}};
    figures_add(&line->told, &line->fresh, PLUS);
}

void ledger_settle(struct ledger *ledger)
{
    struct clock_scale scale = ledger_scale(ledger);
    for (size_t i = 0; i < ledger->line_count; i++) {
        struct ledger_line *line = &ledger->lines[i];
        settle_line(line, scale);
        if (!ledger->board->has_functions || figures_are_idle(&line->fresh))
            continue;
        const struct ledger_device *device = ledger_device(ledger, (uint64_t)line->device);
        struct board_device *row = board_device(ledger->board, ledger->process->host, line->device,
                                                device ? &device->described : NULL);
        figures_add(&row->sums[line->kind][line->direction], &line->fresh, PLUS);
    }
}
