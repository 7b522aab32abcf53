/* Groups traces by rank, and sets each rank's totals against those of the others. */
#include "tools/ranks/ranks.h"

#include <stdlib.h>

#include "dump/read/rows.h"
#include "tools/base/messages.h"

static int by_number(const void *one, const void *other)
{
    const struct trace *a = *(const struct trace *const *)one;
    const struct trace *b = *(const struct trace *const *)other;
    if (a->process.rank != b->process.rank)
        return a->process.rank < b->process.rank ? -1 : 1;
    return (a > b) - (a < b);
}

void ranks_group(struct ranks *ranks, const struct inputs *inputs)
{
    *ranks = (struct ranks){.items = must_have(calloc(inputs->count + 1, sizeof(struct rank))),
                            .traces =
                                must_have(calloc(inputs->count + 1, sizeof(const struct trace *)))};
    for (size_t i = 0; i < inputs->count; i++)
        ranks->traces[i] = &inputs->traces[i];
    qsort(ranks->traces, inputs->count, sizeof(const struct trace *), by_number);
    for (size_t i = 0; i < inputs->count; i++) {
        uint64_t number = ranks->traces[i]->process.rank;
        if (!i || number == NOT_KNOWN || number != ranks->traces[i - 1]->process.rank) {
            ranks->items[ranks->count++] = (struct rank){number, .traces = &ranks->traces[i]};
            ranks->numbered += number != NOT_KNOWN;
        }
        ranks->items[ranks->count - 1].trace_count++;
        ranks->expected = GREATER(ranks->expected, ranks->traces[i]->process.ranks);
    }
}

void ranks_free(struct ranks *ranks)
{
    free(ranks->items);
    free(ranks->traces);
}

bool ranks_are_several(const struct inputs *inputs)
{
    uint64_t lowest = NOT_KNOWN;
    for (size_t i = 0; i < inputs->count; i++)
        lowest = LESSER(lowest, inputs->traces[i].process.rank);
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->traces[i].process.rank != lowest && inputs->traces[i].process.rank != NOT_KNOWN)
            return true;
    return false;
}

bool ranks_are_all_there(const struct inputs *inputs, uint64_t expected)
{
    struct ranks ranks;
    ranks_group(&ranks, inputs);
    bool are_there = ranks.numbered >= GREATER(ranks.expected, expected);
    ranks_free(&ranks);
    return are_there;
}

enum category ranks_category(const struct trace *trace, uint64_t function)
{
    struct trace_function found = trace_function(trace, function);
    return ranks_category_of((enum category)found.category, found.traits);
}

/* One process's time in one function. */
struct share {
    const char *function;
    enum category category;
    struct rank *rank;
    uint64_t ns;
};

static void add_device_time(struct rank *rank, const struct trace *trace, uint32_t function,
                            enum category category)
{
    uint16_t cell = tally_row(&trace->span_totals, function)[0];
    if (!cell)
        return;
    const uint64_t *sums = trace->span_totals.cells->cell[cell].words;
    uint64_t ns = clock_to_ns(trace->scale, sums[SUM_TICKS]);
    rank->spans += sums[SUM_TIMED];
    rank->device_ns += ns;
    rank->device_collective_ns += category == CATEGORY_COLLECTIVE ? ns : 0;
}

/* Returns its time in calls. */
static uint64_t add_trace(struct rank *rank, const struct trace *trace, struct vector *shares)
{
    const struct tally_cells *cells = trace->totals.cells;
    uint64_t total_ns = 0;
    for (const struct tally_cell *cell = cells->cell + 1; cell <= cells->cell + cells->last;
         cell++) {
        if (cell_part(cell) != 0)
            continue;
        uint32_t id = cell_function(cell);
        const uint64_t *sums = cell->words;
        struct share share = {trace_text(trace, trace_function(trace, id).name),
                              ranks_category(trace, id), rank,
                              clock_to_ns(trace->scale, sums[SUM_TICKS] - sums[SUM_NESTED])};
        must(vector_append(shares, &share, sizeof(share)));
        total_ns += share.ns;
        rank->sync_ns += share.category == CATEGORY_SYNC ? share.ns : 0;
        if (share.category == CATEGORY_COLLECTIVE) {
            rank->collective_ns += share.ns;
            rank->collectives += sums[SUM_TIMED] + sums[SUM_UNFINISHED];
        }
        add_device_time(rank, trace, id, share.category);
    }
    rank->calls += trace->calls;
    rank->total_ns += total_ns;
    return total_ns;
}

static void add_rank(struct rank *rank, uint64_t origin_unix_ns, struct vector *shares)
{
    uint64_t most_ns = 0;
    for (size_t i = 0; i < rank->trace_count; i++) {
        const struct trace *trace = rank->traces[i];
        uint64_t ns = add_trace(rank, trace, shares);
        if (ns <= most_ns)
            continue;
        most_ns = ns;
        rank->traces[i] = rank->traces[0];
        rank->traces[0] = trace;
    }
    const struct trace *chief = rank->traces[0];
    rank->end_ns = trace_offset_ns(chief, origin_unix_ns) + chief->wall_ns;
    struct share outside = {.function = "",
                            .rank = rank,
                            .ns = chief->recorded_ns - LESSER(most_ns, chief->recorded_ns)};
    /* Totals have no time for a call that has not returned. */
    uint64_t entered_ns = chief->wall_ns;
    VECTOR_EACH (struct thread_call, open, chief->open)
        entered_ns = LESSER(entered_ns, trace_time(chief, open->call.start));
    outside.ns -= LESSER(outside.ns, chief->wall_ns - entered_ns);
    must(vector_append(shares, &outside, sizeof(outside)));
}

static int by_value(const void *one, const void *other)
{
    int64_t a = *(const int64_t *)one;
    int64_t b = *(const int64_t *)other;
    return (a > b) - (a < b);
}

void ranks_sort_values(int64_t *values, size_t count)
{
    qsort(values, count, sizeof(*values), by_value);
}

static void note_excess(struct excess *largest, const char *function, int64_t more, int64_t less)
{
    if (more > less && (uint64_t)(more - less) > largest->ns)
        *largest = (struct excess){*function ? function : NULL, (uint64_t)(more - less)};
}

/* `times` has room for two values for each rank. */
static void compare_function(struct ranks *ranks, const struct share *shares, size_t share_count,
                             int64_t *times)
{
    size_t count = ranks->numbered;
    int64_t *sorted = times + count;
    memset(times, 0, count * sizeof(*times));
    for (const struct share *share = shares; share < shares + share_count; share++) {
        size_t i = (size_t)(share->rank - ranks->items);
        if (i < count)
            times[i] = (int64_t)LESSER((uint64_t)times[i] + share->ns, INT64_MAX);
    }
    memcpy(sorted, times, count * sizeof(*times));
    ranks_sort_values(sorted, count);
    for (size_t i = 0; i < count; i++) {
        struct rank *rank = &ranks->items[i];
        int64_t median = median_of_others(sorted, count, times[i]);
        note_excess(&rank->more, shares->function, times[i], median);
        if (shares->category != CATEGORY_COLLECTIVE)
            note_excess(&rank->more_work, shares->function, times[i], median);
        if (shares->category == CATEGORY_COLLECTIVE || shares->category == CATEGORY_SYNC)
            note_excess(&rank->less_wait, shares->function, median, times[i]);
    }
}

static int by_function(const void *one, const void *other)
{
    return strcmp(((const struct share *)one)->function, ((const struct share *)other)->function);
}

void ranks_compare(struct ranks *ranks, const struct inputs *inputs)
{
    struct vector all = {0};
    uint64_t origin_unix_ns = traces_origin_unix_ns(inputs->traces, inputs->count);
    for (size_t i = 0; i < ranks->count; i++)
        add_rank(&ranks->items[i], origin_unix_ns, &all);
    struct share *shares = VECTOR_ITEMS(all, struct share);
    size_t count = ranks->numbered < 2 ? 0 : VECTOR_COUNT(all, struct share);
    int64_t *times = must_have(calloc(2 * ranks->numbered + 1, sizeof(*times)));
    if (count)
        qsort(shares, count, sizeof(*shares), by_function);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && by_function(&shares[first], &shares[end]) == 0)
            end++;
        compare_function(ranks, shares + first, end - first, times);
    }
    free(times);
    vector_free(&all);
}
