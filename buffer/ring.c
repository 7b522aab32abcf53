/* The owner's side of a ring. Runs between the host's registers, so it uses no vector unit. */
#include "buffer/ring.h"

/* Enough for a report to show the calls before one that hangs. */
#define RECENT_WORDS (12 * RECORD_MAX_WORDS)

static bool is_live(const struct open_call *open)
{
    return SHARED_LOAD(open->frame) && !call_is(&open->call, FLAG_ABANDONED);
}

/* Returns the number of slots still in use. */
ALWAYS_INLINE uint32_t drop_trailing_gaps(struct ring *ring)
{
    uint64_t state = ring_state(ring);
    while (state_open(state) && !SHARED_LOAD(ring->open[state_open(state) - 1].frame)) {
        state -= STATE_ONE_OPEN;
        ring_publish(ring, state);
    }
    return state_open(state);
}

void ring_drop_gaps(struct ring *ring)
{
    drop_trailing_gaps(ring);
}

/*
 * A call that is no higher on the stack than the new one cannot be around it: a longjmp left it,
 * or it waits on another stack. It keeps its slot in case it does return.
 */
struct open_call *ring_prepare(struct ring *ring, uint64_t frame, uint32_t function)
{
    uint32_t count = drop_trailing_gaps(ring);
    uint32_t above = count;
    for (; above; above--) {
        struct open_call *outer = &ring->open[above - 1];
        if (!is_live(outer))
            continue;
        if (SHARED_LOAD(outer->frame) > frame)
            break;
        call_flag(&outer->call, FLAG_ABANDONED);
    }
    if (count == RING_OPEN_CALLS)
        return NULL;
    struct open_call *open = open_call_init(&ring->open[count], frame, function);
    if (above) {
        SHARED_STORE(open->parent, above - 1);
        const struct call *outer = &ring->open[above - 1].call;
        call_set(&open->call, FIELD_DEPTH,
                 call_get(outer, FIELD_DEPTH, 0) + !call_is(outer, FLAG_HIDDEN));
        if (call_has(outer, FIELD_MODEL))
            call_set(&open->call, FIELD_MODEL, call_get(outer, FIELD_MODEL, 0));
    }
    return open;
}

struct open_call *ring_prepare_gap(struct ring *ring, uint32_t function)
{
    for (struct open_call *open = ring->open; open < ring->open + RING_OPEN_CALLS; open++) {
        if (!SHARED_LOAD(open->frame))
            return open_call_init(open, 0, function);
    }
    return NULL;
}

void ring_open_gap(struct open_call *open, uint64_t frame, uint64_t start)
{
    SHARED_STORE(open->call.start, start);
    /* Release: the call is whole before it is there. Pairs with copy_open_calls(). */
    __atomic_store_n(&open->frame, frame, __ATOMIC_RELEASE);
}

ALWAYS_INLINE void record_and_strike(struct ring *ring, struct open_call *open, uint64_t duration)
{
    uint64_t state = ring_state(ring);
    if (LIKELY(!call_is(&open->call, FLAG_HIDDEN)))
        state += record_write(ring->words + state_words(state), &open->call, duration);
    if (open == &ring->open[state_open(state) - 1]) {
        ring_publish(ring, state - STATE_ONE_OPEN);
        return;
    }
    ring_publish(ring, state);
    /* Release: the record exists before the open call is gone. Pairs with copy_open_calls(). */
    __atomic_store_n(&open->frame, 0, __ATOMIC_RELEASE);
}

ALWAYS_INLINE void add_to_outer(struct call *outer, const struct call *call, uint64_t duration)
{
    call_increase(outer, FIELD_NESTED,
                  call_is(call, FLAG_HIDDEN) ? call_get(call, FIELD_NESTED, 0) : duration);
    if (call->present & FIELDS_OF_TIMING)
        call_increase(outer, FIELD_OWN_INSIDE,
                      call_get(call, FIELD_OWN_INSIDE, 0) + call_get(call, FIELD_OWN_AROUND, 0));
}

uint32_t ring_close(struct ring *ring, struct open_call *open, uint64_t ticks)
{
    uint64_t duration = call_net_ticks(&open->call, ticks);
    const struct open_call *end = ring->open + state_open(ring_state(ring));
    for (struct open_call *inner = open + 1; inner < end; inner++)
        if (call_has(&inner->call, FIELD_DEPTH) && &ring->open[inner->parent] == open)
            call_flag(&inner->call, FLAG_ABANDONED);
    if (call_has(&open->call, FIELD_DEPTH) && !call_is(&open->call, FLAG_ABANDONED))
        add_to_outer(&ring->open[open->parent].call, &open->call, duration);
    record_and_strike(ring, open, duration);
    return state_words(ring_state(ring));
}

struct open_call *ring_innermost(struct ring *ring)
{
    for (uint32_t above = state_open(ring_state(ring)); above; above--)
        if (is_live(&ring->open[above - 1]))
            return &ring->open[above - 1];
    return NULL;
}

bool ring_steal(struct open_call *open, uint64_t frame, uint64_t start, struct call *call)
{
    shared_copy(call, &open->call, sizeof(*call));
    return call->start == start && __atomic_compare_exchange_n(&open->frame, &frame, 0, false,
                                                               __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

void ring_note_clock(struct ring *ring, struct clock_pair pair)
{
    uint64_t version = atomic_load_explicit(&ring->clock_version, memory_order_relaxed) + 1;
    shared_copy(&ring->clocks[version % 2], &pair, sizeof(pair));
    /* Release: the pair is whole before it is chosen. Pairs with copy_clock(). */
    atomic_store_explicit(&ring->clock_version, version, memory_order_release);
    atomic_thread_fence(memory_order_release);
}

static void mark_thread(struct ring *ring)
{
    uint64_t state = ring_state(ring);
    uint64_t *record = ring->words + state_words(state);
    ring_publish(ring, state + record_write_thread(record, clock_now(), (uint32_t)ring->tid));
}

static struct records unfolded(const struct ring_writer *writer)
{
    return (struct records){writer->ring->words + writer->folded_words,
                            state_words(ring_state(writer->ring)) - writer->folded_words};
}

/* It stops at the first record past its limit, which is where the recent ones start. */
void ring_fold_ahead(struct ring_writer *writer)
{
    struct records rest = unfolded(writer);
    writer->tally.generation = (uint64_t)state_generation(ring_state(writer->ring)) + 1;
    writer->folded_calls +=
        tally_fold_some(&writer->tally, &rest, rest.count - LESSER(rest.count, RECENT_WORDS));
    writer->folded_words = (size_t)(rest.words - writer->ring->words);
}

void ring_spill(struct ring_writer *writer)
{
    struct ring *ring = writer->ring;
    uint64_t state = ring_state(ring);
    uint32_t generation = state_generation(state);
    uint64_t sequence = ring->fills[generation % 2].sequence;

    writer->sink(writer, sequence, (struct records){ring->words, state_words(state)});

    ring_fold_ahead(writer);
    struct ring_fill next = {0, writer->folded_words, state_words(state)};
    next.sequence = sequence + writer->folded_calls + tally_fold(&writer->tally, unfolded(writer));
    writer->folded_words = writer->folded_calls = 0;
    shared_copy(&ring->fills[(generation + 1) % 2], &next, sizeof(next));

    ring_publish(ring, ((uint64_t)generation + 1) << 32 | state_open(state) * STATE_ONE_OPEN);
    /* Whoever sees a word overwritten also sees the new generation. Pairs with copy_once(). */
    atomic_thread_fence(memory_order_release);
    mark_thread(ring);
}

static void make_room(struct ring_writer *writer)
{
    if (state_words(ring_state(writer->ring)) >= RING_FULL)
        ring_spill(writer);
}

void ring_give_up(struct ring_writer *writer, bool all)
{
    struct ring *ring = writer->ring;
    for (uint32_t above = state_open(ring_state(ring)); above; above--) {
        struct open_call *open = &ring->open[above - 1];
        if (!SHARED_LOAD(open->frame) || (is_live(open) && !all))
            continue;
        make_room(writer);
        call_flag(&open->call, FLAG_UNFINISHED | FLAG_ABANDONED | FLAG_NO_STATUS);
        record_and_strike(ring, open, 0);
        SHARED_STORE(open->frame, 0);
    }
    drop_trailing_gaps(ring);
    make_room(writer);
}

void ring_adopt(struct ring_writer *writer, uint32_t tid, bool is_first_ring)
{
    struct ring *ring = writer->ring;
    ring_give_up(writer, true);
    SHARED_STORE(ring->has_getters, true);
    for (size_t i = 0; i < GETTER_SLOTS; i++) {
        SHARED_STORE(ring->getters[i].rows, 0);
        SHARED_STORE(ring->getters[i].unwanted, 0);
    }
    SHARED_STORE(ring->tid, tid);
    SHARED_STORE(ring->threads, ring->threads + is_first_ring);
    mark_thread(ring);
}

uint64_t ring_getters_sum(const struct ring *ring)
{
    uint64_t sum = 0;
    for (size_t i = 0; SHARED_LOAD(ring->has_getters) && i < GETTER_SLOTS; i++)
        sum += SHARED_LOAD(ring->getters[i].calls) + SHARED_LOAD(ring->getters[i].errors);
    return sum;
}
