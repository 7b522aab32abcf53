/* The readers' side of a ring: copy, then check that no spill came in between. */
#include "buffer/snapshot.h"

#include <errno.h>
#include <string.h>

#include "buffer/pages.h"

enum { TRIES = 1000 };

struct snapshot_storage {
    _Atomic uint64_t state; /* that counts `slots` */
    struct open_call slots[RING_OPEN_CALLS];
    uint64_t open[(RING_OPEN_CALLS + 1) * RECORD_MAX_WORDS];
    uint64_t recent[SNAPSHOT_RECENT_CALLS * RECORD_MAX_WORDS];
    uint64_t words[RING_WORDS + RECORD_MAX_WORDS];
};

/* What one attempt read, besides the arrays. */
struct ring_view {
    uint64_t state;
    uint32_t open;
    bool knows_open;
    bool is_first_layout;
    struct records earlier;
};

static void copy_slots(struct open_call *slots, const struct ring *ring,
                       const struct ring_view *view)
{
    size_t size = view->is_first_layout ? FIRST_OPEN_CALL_SIZE : sizeof(*slots);
    for (size_t i = 0; i < view->open; i++)
        shared_copy(&slots[i], (const char *)ring + offsetof(struct ring, open) + i * size, size);
}

/* A thread too busy to hold still for one copy is not stuck in any call: it shows none. */
static struct ring_view copy_open_calls(struct snapshot *snapshot, const struct ring *ring,
                                        size_t size)
{
    struct ring_view view = {0};
    for (int i = 0; i < TRIES; i++) {
        view.state = ring_observe(ring);
        view.open = LESSER(state_open(view.state), RING_OPEN_CALLS);
        view.is_first_layout = size < sizeof(*ring) || !SHARED_LOAD(ring->has_getters);
        snapshot->tid = SHARED_LOAD(ring->tid);
        copy_slots(snapshot->storage->slots, ring, &view);
        /* Acquire: pairs with the release in record_and_strike(). */
        atomic_thread_fence(memory_order_acquire);
        view.knows_open = ring_state(ring) == view.state;
        if (view.knows_open)
            return view;
    }
    view.open = 0;
    return view;
}

static void copy_getters(struct snapshot *snapshot, const struct ring *ring)
{
    for (const struct getter *getter = ring->getters; getter < ring->getters + GETTER_SLOTS;
         getter++) {
        uint64_t errors = SHARED_LOAD(getter->errors);
        uint64_t calls = SHARED_LOAD(getter->calls);
        errors = LESSER(errors, calls);
        if (calls)
            tally_merge(&snapshot->totals, SHARED_LOAD(getter->function), 0,
                        (uint64_t[CELL_WORDS]){[SUM_MIN] = UINT64_MAX,
                                               [SUM_ERRORS] = errors,
                                               [SUM_COUNTED_ONLY] = calls,
                                               [SUM_COUNTED_ERRORS] = errors});
    }
}

static int copy_cells(struct snapshot *snapshot, struct ring *ring, size_t size, uint64_t state)
{
    size_t offset = ring_cells_offset(ring);
    if (size < offset + TALLY_CELLS_SIZE(1))
        return -EBADMSG;
    if (offset == sizeof(*ring))
        copy_getters(snapshot, ring);
    const struct tally_cells *cells =
        snapshot->cells_apart ? snapshot->cells_apart : (const void *)((char *)ring + offset);
    size_t readable = (size - offset - sizeof(*cells)) / sizeof(struct tally_cell);
    /* Acquire: pairs with cell_create(). */
    size_t last = __atomic_load_n(&cells->last, __ATOMIC_ACQUIRE);
    for (size_t i = 1; i <= last && i < LESSER(readable, RING_CELLS); i++) {
        struct tally_cell copy;
        tally_cell_read(&cells->cell[i], state_generation(state), &copy);
        tally_merge(&snapshot->totals, cell_function(&copy), cell_part(&copy), copy.words);
    }
    return 0;
}

static int copy_once(struct snapshot *snapshot, struct ring *ring, size_t size, uint64_t since,
                     struct ring_view *view)
{
    uint64_t *words = snapshot->storage->words;
    *view = copy_open_calls(snapshot, ring, size);
    size_t count = state_words(view->state);
    if (count > RING_WORDS)
        return -EBADMSG;

    struct ring_fill fill;
    shared_copy(&fill, &ring->fills[state_generation(view->state) % 2], sizeof(fill));
    snapshot->is_addition = since && state_generation(since) == state_generation(view->state) &&
                            state_words(since) <= count;
    size_t first = snapshot->is_addition ? state_words(since) : 0;
    bool has_earlier = !since && count < fill.recent_start && fill.recent_start < fill.recent_end &&
                       fill.recent_end <= RING_WORDS;
    const uint64_t *source =
        view->is_first_layout ? (const void *)((char *)ring + FIRST_WORDS_OFFSET) : ring->words;
    shared_copy(words, source + first,
                (has_earlier ? fill.recent_end : count - first) * sizeof(*words));
    if (!snapshot->is_addition && copy_cells(snapshot, ring, size, view->state) != 0)
        return -EBADMSG;

    /* Acquire: pairs with the fence in ring_spill(). */
    atomic_thread_fence(memory_order_acquire);
    uint64_t now = ring_state(ring);
    if (state_generation(now) != state_generation(view->state))
        return -EAGAIN;
    if (has_earlier && state_words(now) + RECORD_MAX_WORDS <= fill.recent_start)
        view->earlier =
            (struct records){words + fill.recent_start, fill.recent_end - fill.recent_start};
    snapshot->sequence = fill.sequence;
    snapshot->records = (struct records){words, count - first};
    snapshot->state = view->state;
    return 0;
}

static void copy_clock(struct snapshot *snapshot, const struct ring *ring)
{
    for (int i = 0; i < TRIES; i++) {
        /* Acquire: pairs with ring_note_clock(). */
        uint64_t version = atomic_load_explicit(&ring->clock_version, memory_order_acquire);
        shared_copy(&snapshot->clock, &ring->clocks[version % 2], sizeof(snapshot->clock));
        atomic_thread_fence(memory_order_acquire);
        if (atomic_load_explicit(&ring->clock_version, memory_order_relaxed) == version)
            return;
    }
}

/* The last calls of the ring's present owner. */
struct latest {
    const uint64_t *records[SNAPSHOT_RECENT_CALLS];
    size_t count;
};

/* Returns the records up to the first one that makes no sense. */
static struct records latest_scan(struct latest *latest, struct records records, uint64_t tid)
{
    size_t at = 0;
    for (; at < records.count; at += record_words(records.words + at)) {
        const uint64_t *record = records.words + at;
        bool is_mark = record_function(record) == FUNCTION_THREAD_MARK;
        if (at + record_words(record) > records.count || (is_mark && !record_present(record)))
            break;
        if (!is_mark)
            latest->records[latest->count++ % SNAPSHOT_RECENT_CALLS] = record;
        else if (record_get(record, FIELD_THREAD, 0) != tid || at > 0)
            latest->count = 0;
    }
    return (struct records){records.words, at};
}

static void list_recent(struct snapshot *snapshot, const struct latest *latest)
{
    uint64_t *words = snapshot->storage->recent;
    size_t count = 0;
    for (size_t i = latest->count - LESSER(latest->count, SNAPSHOT_RECENT_CALLS); i < latest->count;
         i++) {
        const uint64_t *record = latest->records[i % SNAPSHOT_RECENT_CALLS];
        memcpy(words + count, record, record_words(record) * sizeof(*words));
        count += record_words(record);
    }
    snapshot->recent = (struct records){words, count};
}

static void list_open(struct snapshot *snapshot, uint32_t slots, const struct latest *latest)
{
    const uint64_t *last =
        latest->count ? latest->records[(latest->count - 1) % SNAPSHOT_RECENT_CALLS] : NULL;
    uint64_t *words = snapshot->storage->open;
    size_t count = 0;
    for (uint32_t i = 0; i < slots; i++) {
        struct open_call *open = &snapshot->storage->slots[i];
        struct call *call = &open->call;
        call->present &= FIELDS_KNOWN;
        call->function %= FUNCTION_LIMIT;
        /* On a coarse clock two calls can share a start, but only an outer call is struck late. */
        bool is_recorded = last && i + 1 < slots && last[0] == call->start &&
                           record_function(last) == call->function &&
                           record_get(last, FIELD_DEPTH, 0) == call_get(call, FIELD_DEPTH, 0);
        if (!open->frame || call->function == FUNCTION_THREAD_MARK || is_recorded ||
            call_is(call, FLAG_HIDDEN))
            continue;
        call_flag(call, FLAG_UNFINISHED | FLAG_NO_STATUS);
        if (count == 0)
            count = record_write_thread(words, call->start, (uint32_t)snapshot->tid);
        count += record_write(words + count, call, 0);
    }
    snapshot->open = (struct records){words, count};
}

int snapshot_retake(struct snapshot *snapshot, struct ring *ring, size_t size, uint64_t since)
{
    *snapshot = (struct snapshot){.totals = snapshot->totals,
                                  .storage = snapshot->storage,
                                  .cells_apart = snapshot->cells_apart};
    if (size < RING_SMALLEST)
        return -EBADMSG;
    if (!snapshot->storage)
        snapshot->storage = pages_map(sizeof(*snapshot->storage));
    if (!snapshot->storage ||
        (!snapshot->totals.cells && tally_init(&snapshot->totals, NULL, RING_CELLS) != 0))
        return -ENOMEM;
    int error = -EAGAIN;
    struct ring_view view = {0};
    for (int i = 0; i < TRIES && error == -EAGAIN; i++) {
        tally_clear(&snapshot->totals);
        error = copy_once(snapshot, ring, size, since, &view);
    }
    if (error)
        return error;
    atomic_store(&snapshot->storage->state, view.state);
    snapshot->totals.state = &snapshot->storage->state;
    snapshot->totals.open = view.knows_open ? snapshot->storage->slots : NULL;
    copy_clock(snapshot, ring);
    snapshot->threads = SHARED_LOAD(ring->threads);
    snapshot->own_ticks = SHARED_LOAD(ring->own_ticks);
    snapshot->record_kind = (enum record_kind)(SHARED_LOAD(ring->record_kind) % RECORD_KIND_COUNT);
    snapshot->spans_asked = SHARED_LOAD(ring->spans_asked);

    struct latest latest = {0};
    latest_scan(&latest, view.earlier, snapshot->tid);
    snapshot->records = latest_scan(&latest, snapshot->records, snapshot->tid);
    snapshot->position = snapshot->sequence + tally_fold(&snapshot->totals, snapshot->records);
    list_recent(snapshot, &latest);
    list_open(snapshot, view.open, &latest);
    return snapshot->totals.error;
}

int snapshot_take(struct snapshot *snapshot, struct ring *ring, size_t size)
{
    *snapshot = (struct snapshot){0};
    int error = snapshot_retake(snapshot, ring, size, 0);
    if (error)
        snapshot_free(snapshot);
    return error;
}

void snapshot_free(struct snapshot *snapshot)
{
    tally_free(&snapshot->totals);
    pages_unmap(snapshot->storage, sizeof(*snapshot->storage));
    *snapshot = (struct snapshot){0};
}
