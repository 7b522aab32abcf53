/* One call, and the fields that it may have. */
#pragma once

#include "buffer/base.h"

/* The numbers of categories, directions, flags and fields are part of the trace format. */
enum category {
    CATEGORY_OTHER,
    CATEGORY_LAUNCH,
    CATEGORY_MEMCPY,
    CATEGORY_MEMSET,
    CATEGORY_MEMORY,
    CATEGORY_SYNC,
    CATEGORY_COLLECTIVE,
    CATEGORY_BUILD,
    CATEGORY_COUNT
};

enum direction {
    DIRECTION_NONE,
    DIRECTION_H2D,
    DIRECTION_D2H,
    DIRECTION_D2D,
    DIRECTION_H2H,
    DIRECTION_COUNT
};

enum call_flag {
    FLAG_FAILED = 1,
    FLAG_NO_STATUS = 2,
    FLAG_UNFINISHED = 4,  /* never returned, so it has no duration */
    FLAG_ABANDONED = 8,   /* its thread went on without it, as after a longjmp */
    FLAG_DEFERRED = 16,   /* its work went into a graph or a list, and did not run */
    FLAG_ALLOCATES = 32,  /* its bytes are memory that its device has gained, */
    FLAG_FREES = 64,      /* or lost */
    FLAG_LOADS = 128,     /* it loads its model, */
    FLAG_EXECUTES = 256,  /* or is one execution of it */
    FLAG_HIDDEN = 512,    /* it is open only for its decoders' sake, and gets no record */
    FLAG_BLOCKS = 1024,   /* an argument asked it to wait for its work */
    FLAG_PAGEABLE = 2048, /* with TRAIT_ASYNC: the host's memory is not pinned */
};

enum field {
    FIELD_NESTED = 1, /* ticks spent in calls made inside this one */
    FIELD_DEPTH,
    FIELD_STATUS, /* zigzag; left out when it is 0 */
    FIELD_FLAGS,
    FIELD_THREAD,

    /* These describe the work that a call asks for, and have a place in its work words. */
    FIELD_BYTES,
    FIELD_KERNEL, /* the id of a string */
    FIELD_DIRECTION,
    FIELD_DEVICE,
    FIELD_STREAM,
    FIELD_GRID_X,
    FIELD_GRID_Y, /* Y and Z are 1 when they are left out */
    FIELD_GRID_Z,
    FIELD_BLOCK_X,
    FIELD_BLOCK_Y,
    FIELD_BLOCK_Z,

    FIELD_STACK,     /* the id of a stack */
    FIELD_MODEL,     /* the id of a string */
    FIELD_ALLOCATED, /* the bytes that its device had after it, with FLAG_ALLOCATES or FLAG_FREES */
    FIELD_FINGERPRINT, /* of what a build builds; 0 for a step that is never a repeat by itself */
    FIELD_HANDLE,      /* the event or the allocation that it names */

    /* Ticks that acceltap spent on device times. No call's duration has them. */
    FIELD_OWN_INSIDE, /* between its start and its end, around the calls inside it */
    FIELD_OWN_AROUND, /* just before its start and just after its end */

    FIELD_LIST, /* the id of the list that it executes: see work_list.h */
    FIELD_END
};

#define FIELDS_KNOWN ((1U << FIELD_END) - 2)

/* All that calls have for being inside one another, as when a runtime calls its driver. */
#define FIELDS_OF_NESTING (1U << FIELD_NESTED | 1U << FIELD_DEPTH)

/* Those that the recorder's quick ways in and out can carry. */
#define FIELDS_QUICK (FIELDS_OF_NESTING | 1U << FIELD_STACK | 1U << FIELD_HANDLE)

/* What any call has for the code that made it. Most have no other fields. */
#define FIELDS_OF_ORIGIN (1U << FIELD_STACK | 1U << FIELD_MODEL)

#define FIELDS_OF_TIMING (1U << FIELD_OWN_INSIDE | 1U << FIELD_OWN_AROUND)

/* Where a call was made and how it was timed, which is nothing to a decoder. */
#define FIELDS_OF_PLACE (FIELDS_OF_NESTING | FIELDS_OF_ORIGIN | FIELDS_OF_TIMING)

/* Runs its body for the number of each bit in `mask`, lowest first. */
#define FIELDS_EACH(field, mask)                                                                   \
    for (uint64_t rest_ = (mask), field; rest_ && ((field = (uint64_t)__builtin_ctzll(rest_)), 1); \
         rest_ &= rest_ - 1)

/* Function 0 is no call: its FIELD_THREAD names the thread that made the calls after it. */
#define FUNCTION_THREAD_MARK 0
#define FUNCTION_LIMIT 4096

/*
 * Launches and copies are the hot path, so their fields share four words that are copied and
 * compared whole. A place holds its value plus one. A value too large for its place is kept like
 * any other field.
 */
#define WORK_WORDS 4

struct work {
    uint64_t words[WORK_WORDS];
};

static const struct place {
    uint8_t word;
    uint8_t shift;
    uint8_t bits;
} work_places[FIELD_END] = {
    [FIELD_BYTES] = {0, 0, 64},    [FIELD_KERNEL] = {1, 0, 21},  [FIELD_DIRECTION] = {1, 21, 3},
    [FIELD_STREAM] = {1, 24, 30},  [FIELD_DEVICE] = {1, 54, 10}, [FIELD_GRID_X] = {2, 0, 40},
    [FIELD_GRID_Y] = {2, 40, 24},  [FIELD_BLOCK_X] = {3, 0, 14}, [FIELD_BLOCK_Y] = {3, 14, 14},
    [FIELD_BLOCK_Z] = {3, 28, 14}, [FIELD_GRID_Z] = {3, 42, 22},
};

ALWAYS_INLINE uint64_t place_mask(enum field field)
{
    return work_places[field].bits ? UINT64_MAX >> (64 - work_places[field].bits) : 0;
}

/* The bits to add to the field's word, or 0 if the value does not fit. */
ALWAYS_INLINE uint64_t place_bits(enum field field, uint64_t value)
{
    return value < place_mask(field) ? (value + 1) << work_places[field].shift : 0;
}

ALWAYS_INLINE uint64_t work_place(const struct work *work, enum field field)
{
    return work->words[work_places[field].word] >> work_places[field].shift & place_mask(field);
}

ALWAYS_INLINE bool work_is_empty(const struct work *work)
{
    return !(work->words[0] | work->words[1] | work->words[2] | work->words[3]);
}

ALWAYS_INLINE void work_store(uint64_t *words, struct work work)
{
    SHARED_STORE(words[0], work.words[0]);
    SHARED_STORE(words[1], work.words[1]);
    SHARED_STORE(words[2], work.words[2]);
    SHARED_STORE(words[3], work.words[3]);
}

struct call {
    uint64_t start;
    uint64_t function;
    uint64_t present; /* bit n is set when field[n] has a value */
    uint64_t duration;
    struct work work;
    uint64_t field[FIELD_END];
};

/* Sets a field for the first time, in a copy of the call's work that the caller then stores. */
ALWAYS_INLINE void call_add(struct call *call, struct work *work, enum field field, uint64_t value)
{
    if (LIKELY(value < place_mask(field))) {
        work->words[work_places[field].word] |= place_bits(field, value);
        return;
    }
    SHARED_STORE(call->field[field], value);
    SHARED_STORE(call->present, call->present | 1U << field);
}

ALWAYS_INLINE void call_set(struct call *call, enum field field, uint64_t value)
{
    unsigned word = work_places[field].word;
    struct work work = call->work;
    work.words[word] &= ~(place_mask(field) << work_places[field].shift);
    call_add(call, &work, field, value);
    if (place_mask(field))
        SHARED_STORE(call->work.words[word], work.words[word]);
}

ALWAYS_INLINE bool call_has(const struct call *call, enum field field)
{
    return work_place(&call->work, field) || call->present >> field & 1;
}

ALWAYS_INLINE uint64_t call_get(const struct call *call, enum field field, uint64_t otherwise)
{
    uint64_t placed = work_place(&call->work, field);
    return placed ? placed - 1 : call->present >> field & 1 ? call->field[field] : otherwise;
}

/* It has no field but, perhaps, its stack. */
ALWAYS_INLINE bool call_is_plain(const struct call *call)
{
    return !(call->present & ~(1U << FIELD_STACK)) && work_is_empty(&call->work);
}

ALWAYS_INLINE void call_clear_fields(struct call *call)
{
    SHARED_STORE(call->present, 0);
    work_store(call->work.words, (struct work){{0}});
}

ALWAYS_INLINE void call_increase(struct call *call, enum field field, uint64_t ticks)
{
    call_set(call, field, call_get(call, field, 0) + ticks);
}

/* The duration of a call that has ended so many ticks after its start. */
ALWAYS_INLINE uint64_t call_net_ticks(const struct call *call, uint64_t ticks)
{
    return ticks - LESSER(call_get(call, FIELD_OWN_INSIDE, 0), ticks);
}

ALWAYS_INLINE uint64_t call_end(const struct call *call)
{
    return call->start + call->duration + call_get(call, FIELD_OWN_INSIDE, 0);
}

ALWAYS_INLINE void call_flag(struct call *call, uint64_t flags)
{
    call_set(call, FIELD_FLAGS, call_get(call, FIELD_FLAGS, 0) | flags);
}

ALWAYS_INLINE bool call_is(const struct call *call, enum call_flag flag)
{
    return call_get(call, FIELD_FLAGS, 0) & flag;
}
