/* A ring that stands still costs next to nothing, and one that has not spilled only its new
 * records. */
#include "tools/monitor/rings.h"

#include <stdlib.h>
#include <unistd.h>

#include "tools/base/messages.h"

static int note_ring(void *context, const char *name)
{
    struct rings *rings = context;
    int64_t number = name_number(name, LIVE_RING_PREFIX, "");
    if (number >= rings->next_number && number < RING_LIMIT) {
        struct seen_ring *ring = array_grow(&rings->rings, &rings->count, sizeof(*ring));
        ring->number = (uint32_t)number;
    }
    return 0;
}

/* Rings are numbered in order, so the folder is read only when the next one is there. */
static void find_rings(struct rings *rings)
{
    OUT_STRING(path, PATH_MAX + 32);
    out_format(&path, "%s/" LIVE_RING_PREFIX "%u", rings->live.path, rings->next_number);
    size_t known = rings->count;
    if (!known || access(out_string(&path), F_OK) == 0)
        folder_each(&rings->live, note_ring, rings);
    for (size_t i = known; i < rings->count; i++)
        rings->next_number = GREATER(rings->next_number, rings->rings[i].number + 1);
}

int rings_open(struct rings *rings, const struct folder *trace, const struct process *process,
               struct out *why)
{
    int error = live_find(&rings->live, trace, process);
    return error ? error : live_view_control(&rings->control, &rings->live, process->id, why);
}

/* The files grow. One that has been removed stays as it was mapped. */
static void map_again(struct live_view *view, const struct folder *live, const char *name)
{
    struct live_view larger;
    if (live_view_open(&larger, live, name) != 0)
        return;
    live_view_close(larger.size > view->size ? view : &larger);
    if (larger.memory)
        *view = larger;
}

static void read_names(struct rings *rings, struct ledger *ledger)
{
    struct control *block = rings->control.memory;
    if (atomic_load(&block->names_size) > rings->control.size - sizeof(*block))
        map_again(&rings->control, &rings->live, LIVE_CONTROL);
    struct name_list names = live_names(&rings->control);
    size_t skipped = LESSER(rings->names_read, names.size);
    struct name_list rest = {names.data + skipped, names.size - skipped};
    ledger_take_names(ledger, &rest);
    rings->names_read = names.size - rest.size;
}

static bool is_mapped(const struct seen_ring *ring)
{
    if (ring->view.size < RING_SMALLEST)
        return false;
    size_t offset = ring_cells_offset(ring->view.memory);
    if (ring->view.size < offset + TALLY_CELLS_SIZE(1))
        return false;
    const struct tally_cells *cells = (const void *)((char *)ring->view.memory + offset);
    return offset + TALLY_CELLS_SIZE(LESSER(SHARED_LOAD(cells->last), RING_CELLS) + 1) <=
           ring->view.size;
}

static void note_open_calls(struct seen_ring *ring, const struct snapshot *snapshot)
{
    struct records open =
        snapshot->record_kind == RECORD_KIND_CALL ? snapshot->open : (struct records){0};
    memset(ring->open, 0, sizeof(ring->open));
    ring->tid = snapshot->tid;
    for (size_t at = 0; at < open.count; at += record_words(open.words + at)) {
        const uint64_t *record = open.words + at;
        if (record_get(record, FIELD_FLAGS, 0) & FLAG_ABANDONED)
            continue;
        ring->open[0] = (struct seen_call){record_function(record), record[0]};
        if (!ring->open[1].function)
            ring->open[1] = ring->open[0];
    }
}

/* A ring that cannot be read now is read at a later look, or else from the finished trace. */
static void read_ring(struct rings *rings, struct seen_ring *ring, struct ledger *ledger,
                      struct snapshot *snapshot)
{
    /* Their counts are no records, so they need a whole snapshot. */
    uint64_t getters = ring->state ? ring_getters_sum(ring->view.memory) : 0;
    uint64_t since = getters == ring->getters_sum ? ring->state : 0;
    if (since && ring_observe(ring->view.memory) == since)
        return;
    if (!is_mapped(ring)) {
        OUT_STRING(name, 32);
        out_format(&name, LIVE_RING_PREFIX "%u", ring->number);
        map_again(&ring->view, &rings->live, out_string(&name));
    }
    if (snapshot_retake(snapshot, ring->view.memory, ring->view.size, since) != 0 ||
        !is_mapped(ring))
        return;
    read_names(rings, ledger);
    if (snapshot->record_kind != RECORD_KIND_ANNOTATION &&
        !ledger_knows_functions(ledger, &snapshot->totals))
        return;
    ledger_note_clock(ledger, snapshot->clock);
    ledger_enter(ledger, &ring->entry, snapshot->record_kind, &snapshot->totals,
                 snapshot->is_addition);
    note_open_calls(ring, snapshot);
    ring->state = snapshot->state;
    ring->getters_sum = getters;
}

void rings_read(struct rings *rings, struct ledger *ledger, struct snapshot *scratch)
{
    find_rings(rings);
    for (size_t i = 0; i < rings->count; i++)
        read_ring(rings, &rings->rings[i], ledger, scratch);
    read_names(rings, ledger);
}

bool rings_are_paused(struct rings *rings, uint64_t trace_id)
{
    if (!rings->switches.memory)
        live_view_switches(&rings->switches, &rings->live, trace_id, false);
    const struct switches *switches = rings->switches.memory;
    return switches && !atomic_load(&switches->is_on);
}

void rings_list_long_calls(const struct rings *rings, const struct ledger *ledger)
{
    struct clock_pair origin = ledger->process->origin;
    uint64_t now = origin.ticks == origin.monotonic_ns ? clock_monotonic_ns() : clock_counter();
    for (size_t i = 0; i < rings->count; i++) {
        const struct seen_ring *ring = &rings->rings[i];
        for (const struct seen_call *call = ring->open; call < ring->open + 2; call++) {
            struct long_call found = {
                ledger->process, ring->tid, ledger_function_name(ledger, call->function),
                clock_to_ns(ledger_scale(ledger), now - LESSER(now, call->start))};
            if (call->function && found.function && found.ns >= LONG_CALL_NS) {
                must(vector_append(&ledger->board->long_calls, &found, sizeof(found)));
                break;
            }
        }
    }
}

void rings_close(struct rings *rings, struct ledger *ledger, bool withdraws)
{
    for (size_t i = 0; i < rings->count; i++) {
        ledger_drop(ledger, &rings->rings[i].entry, withdraws);
        live_view_close(&rings->rings[i].view);
    }
    free(rings->rings);
    live_view_close(&rings->control);
    live_view_close(&rings->switches);
    *rings = (struct rings){0};
}
