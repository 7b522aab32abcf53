/*
 * A thread's ring: its open calls, its latest records and the totals of all earlier ones.
 *
 * One thread at a time owns a ring and is its only writer. Any thread or process may take a
 * snapshot at any instant, also after the owner was killed. Every change takes effect through one
 * store to `state`: opening a call, closing it (which adds its record), and committing a spill
 * (which adopts the new totals and empties the records).
 *
 * The one exception: a call that is not the innermost gets its record first and is struck from the
 * open calls afterwards. A snapshot in between recognises it as the last record.
 *
 * The owner's own signal handlers must not use the ring while one of these functions runs.
 */
#pragma once

#include "buffer/clock.h"
#include "buffer/getters.h"
#include "buffer/tally.h"

#define RING_WORDS 32768
#define RING_OPEN_CALLS 256
#define RING_CELLS 20480

/* Spill at this many words, which leaves room for the record in hand and a thread mark. */
#define RING_FULL (RING_WORDS - 4 * RECORD_MAX_WORDS)

/* See span.h and annotation.h. */
enum record_kind { RECORD_KIND_CALL, RECORD_KIND_SPAN, RECORD_KIND_ANNOTATION, RECORD_KIND_COUNT };

struct open_call {
    uint64_t frame;  /* where the call is on its stack, or 0 for a gap left by a closed call */
    uint64_t parent; /* the slot of the call around it, if FIELD_DEPTH is present */
    struct call call;
};

/* What a spill changes besides the cells. The lowest bit of the generation selects one of two. */
struct ring_fill {
    uint64_t sequence;     /* calls before the first record */
    uint64_t recent_start; /* the last records of the fill before, until they are overwritten */
    uint64_t recent_end;
};

/* The cells of the ring's tally follow it in its file. Its owner maps them apart, so they can grow.
 */
struct ring {
    _Atomic uint64_t state; /* generation << 32 | open calls << 16 | words in use */
    uint64_t tid;
    uint64_t threads;     /* owners so far */
    uint64_t own_ticks;   /* spent on acceltap's slow paths */
    uint32_t record_kind; /* enum record_kind */
    uint32_t has_getters; /* or else it is a ring of 0.1.0, or was never used */
    uint64_t spans_asked; /* by its owners, wherever those spans go */
    struct ring_fill fills[2];
    _Atomic uint64_t clock_version;
    struct clock_pair clocks[2];
    struct open_call open[RING_OPEN_CALLS];
    uint64_t words[RING_WORDS];
    struct getter getters[GETTER_SLOTS];
};

#define RING_SIZE (sizeof(struct ring) + TALLY_CELLS_SIZE(RING_CELLS))

/* A ring of 0.1.0 has fewer fields in each open call, and ends after its words. */
#define FIRST_OPEN_CALL_SIZE offsetof(struct open_call, call.field[FIELD_HANDLE])
#define FIRST_WORDS_OFFSET (offsetof(struct ring, open) + RING_OPEN_CALLS * FIRST_OPEN_CALL_SIZE)
#define RING_SMALLEST (FIRST_WORDS_OFFSET + RING_WORDS * sizeof(uint64_t))

_Static_assert(RING_SMALLEST == 325784, "the layout of 0.1.0 must stay readable");

#define STATE_ONE_OPEN ((uint64_t)1 << 16)

ALWAYS_INLINE uint32_t state_words(uint64_t state)
{
    return state & 0xffff;
}

ALWAYS_INLINE uint32_t state_open(uint64_t state)
{
    return state >> 16 & 0xffff;
}

ALWAYS_INLINE uint32_t state_generation(uint64_t state)
{
    return (uint32_t)(state >> 32);
}

ALWAYS_INLINE uint64_t ring_state(const struct ring *ring)
{
    return atomic_load_explicit(&ring->state, memory_order_relaxed);
}

/* Release: whoever sees the state sees what it describes. Pairs with ring_observe(). */
ALWAYS_INLINE void ring_publish(struct ring *ring, uint64_t state)
{
    atomic_store_explicit(&ring->state, state, memory_order_release);
}

/* Acquire: pairs with ring_publish(). */
static inline uint64_t ring_observe(const struct ring *ring)
{
    return atomic_load_explicit(&ring->state, memory_order_acquire);
}

static inline struct tally_cells *ring_cells(struct ring *ring)
{
    return (struct tally_cells *)(ring + 1);
}

/* For a reader of a ring's file, which has at least RING_SMALLEST bytes. */
static inline size_t ring_cells_offset(const struct ring *ring)
{
    return SHARED_LOAD(ring->has_getters) ? sizeof(*ring) : RING_SMALLEST;
}

/* Changes whenever a getter is counted, which `state` does not. */
uint64_t ring_getters_sum(const struct ring *ring);

/* Claims a slot for a call whose stack frame is at `frame`. */
ALWAYS_INLINE struct open_call *open_call_init(struct open_call *open, uint64_t frame,
                                               uint32_t function)
{
    SHARED_STORE(open->frame, frame);
    SHARED_STORE(open->call.function, function);
    call_clear_fields(&open->call);
    return open;
}

/*
 * Returns the slot for a new call, or null when all are taken. The caller may set fields in it,
 * and then calls ring_open(). With no call open, that is open_call_init() on the first slot.
 */
struct open_call *ring_prepare(struct ring *ring, uint64_t frame, uint32_t function);

/* The same if the last slot's call is around the new one and has only FIELDS_QUICK; or null. */
ALWAYS_INLINE struct open_call *ring_prepare_nested(struct ring *ring, uint64_t frame,
                                                    uint32_t function)
{
    uint32_t last = state_open(ring_state(ring)) - 1;
    if (last >= RING_OPEN_CALLS - 1)
        return NULL;
    struct open_call *outer = &ring->open[last];
    if (SHARED_LOAD(outer->frame) <= frame || outer->call.present & ~FIELDS_QUICK)
        return NULL;
    uint64_t depth = call_get(&outer->call, FIELD_DEPTH, 0) + 1;
    struct open_call *open = open_call_init(outer + 1, frame, function);
    SHARED_STORE(open->parent, last);
    SHARED_STORE(open->call.field[FIELD_DEPTH], depth);
    SHARED_STORE(open->call.present, 1U << FIELD_DEPTH);
    return open;
}

/* Returns the new state. */
ALWAYS_INLINE uint64_t ring_open(struct ring *ring, struct open_call *open, uint64_t start)
{
    uint64_t state = ring_state(ring) + STATE_ONE_OPEN;
    SHARED_STORE(open->call.start, start);
    ring_publish(ring, state);
    return state;
}

/* Turns an open call into a record, unless it is hidden. Returns the words now in use. */
uint32_t ring_close(struct ring *ring, struct open_call *open, uint64_t ticks);

/* The same for the innermost one, if it has no present field and a short duration. */
ALWAYS_INLINE uint32_t ring_close_simply(struct ring *ring, const struct open_call *open,
                                         uint64_t state, uint64_t duration, bool has_work)
{
    uint64_t *record = ring->words + state_words(state);
    state += record_write_fixed(record, &open->call, duration << 16, has_work);
    ring_publish(ring, state - STATE_ONE_OPEN);
    return state_words(state);
}

/* The same for the innermost one, if it has some of FIELDS_QUICK and no others. */
ALWAYS_INLINE uint32_t ring_close_nested(struct ring *ring, const struct open_call *open,
                                         uint64_t state, uint64_t duration)
{
    const struct call *call = &open->call;
    uint64_t present = call->present;
    uint64_t *record = ring->words + state_words(state);
    size_t words = record_write_fixed(record, call, present << 16 | RECORD_FIELDS,
                                      !work_is_empty(&call->work));
    SHARED_STORE(record[words++], duration);
    if (present >> FIELD_NESTED & 1)
        SHARED_STORE(record[words++], call->field[FIELD_NESTED]);
    if (present >> FIELD_DEPTH & 1) {
        SHARED_STORE(record[words++], call->field[FIELD_DEPTH]);
        call_increase(&ring->open[open->parent].call, FIELD_NESTED, duration);
    }
    if (present >> FIELD_STACK & 1)
        SHARED_STORE(record[words++], call->field[FIELD_STACK]);
    if (present >> FIELD_HANDLE & 1)
        SHARED_STORE(record[words++], call->field[FIELD_HANDLE]);
    ring_publish(ring, state + words - STATE_ONE_OPEN);
    return state_words(state + words);
}

/* Gives up the slots at the top that calls closed out of order have left. */
void ring_drop_gaps(struct ring *ring);

/* When all slots are taken: coroutines close calls out of order, and leave gaps among them. */
struct open_call *ring_prepare_gap(struct ring *ring, uint32_t function);
void ring_open_gap(struct open_call *open, uint64_t frame, uint64_t start);

/* Adds the record of a call that has no slot here. Returns the words now in use. */
ALWAYS_INLINE uint32_t ring_push(struct ring *ring, const struct call *call)
{
    uint64_t state = ring_state(ring);
    state += record_write(ring->words + state_words(state), call, call->duration);
    ring_publish(ring, state);
    return state_words(state);
}

/* The innermost call that the thread is still inside, or null. */
struct open_call *ring_innermost(struct ring *ring);

/* Takes an open call away from a ring that another thread owns. Fails if it was given up. */
bool ring_steal(struct open_call *open, uint64_t frame, uint64_t start, struct call *call);

/* Stores a pair for the conversion of ticks. */
void ring_note_clock(struct ring *ring, struct clock_pair pair);

/* A ring with its owner's private state, and the sink that its records go to. */
struct ring_writer {
    struct ring *ring;
    struct tally tally;
    size_t folded_words; /* since the last spill */
    uint64_t folded_calls;
    void (*sink)(struct ring_writer *writer, uint64_t sequence, struct records records);
};

/* Does the folding of the next spill for the records so far. Nobody sees it before that spill. */
void ring_fold_ahead(struct ring_writer *writer);

/* Hands the records to the sink, folds them into the totals and empties the ring. */
void ring_spill(struct ring_writer *writer);

/* Records open calls as never returned: those that were abandoned, or all. */
void ring_give_up(struct ring_writer *writer, bool all);

/* Makes `tid` the owner. The owner before it must have ended. A thread counts in its first ring. */
void ring_adopt(struct ring_writer *writer, uint32_t tid, bool is_first_ring);
