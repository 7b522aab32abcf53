/* One call, and the record that holds it in a ring. */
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
    FLAG_UNFINISHED = 4, /* never returned, so it has no duration */
    FLAG_ABANDONED = 8,  /* its thread went on without it, as after a longjmp */
};

/* Fields that often differ from one call to the next come first: their mask packs into a byte. */
enum field {
    FIELD_BYTES = 1,
    FIELD_KERNEL, /* the id of a string */
    FIELD_GRID_X,
    FIELD_NESTED, /* ticks spent in calls made inside this one */
    FIELD_STREAM,
    FIELD_DIRECTION,
    FIELD_DEVICE,
    FIELD_BLOCK_X,
    FIELD_GRID_Y, /* Y and Z are left out when they are 1 */
    FIELD_GRID_Z,
    FIELD_BLOCK_Y,
    FIELD_BLOCK_Z,
    FIELD_STATUS, /* zigzag; left out when it is 0 */
    FIELD_FLAGS,
    FIELD_DEPTH,
    FIELD_THREAD,
    FIELD_END
};

#define FIELDS_KNOWN ((1U << FIELD_END) - 2)

/* Runs its body for the number of each bit in `mask`, lowest first. */
#define FIELDS_EACH(field, mask)                                                                   \
    for (uint64_t rest_ = (mask), field; rest_ && ((field = (uint64_t)__builtin_ctzll(rest_)), 1); \
         rest_ &= rest_ - 1)

/* Function 0 is no call: its FIELD_THREAD names the thread that made the calls after it. */
#define FUNCTION_THREAD_MARK 0
#define FUNCTION_LIMIT 4096

struct call {
    uint64_t start;
    uint64_t function;
    uint64_t present; /* bit n is set when field[n] has a value */
    uint64_t duration;
    uint64_t field[FIELD_END];
};

ALWAYS_INLINE void call_set(struct call *call, enum field field, uint64_t value)
{
    SHARED_STORE(call->field[field], value);
    SHARED_STORE(call->present, call->present | 1U << field);
}

ALWAYS_INLINE bool call_has(const struct call *call, enum field field)
{
    return call->present >> field & 1;
}

ALWAYS_INLINE uint64_t call_get(const struct call *call, enum field field, uint64_t otherwise)
{
    return call_has(call, field) ? call->field[field] : otherwise;
}

ALWAYS_INLINE void call_flag(struct call *call, uint64_t flags)
{
    call_set(call, FIELD_FLAGS, call_get(call, FIELD_FLAGS, 0) | flags);
}

ALWAYS_INLINE bool call_is(const struct call *call, enum call_flag flag)
{
    return call_get(call, FIELD_FLAGS, 0) & flag;
}

/*
 * A record is a run of 64-bit words.
 *   plain:     start, duration << 16 | function << 1
 *   detailed:  start, present << 16 | function << 1 | 1, duration, each present field
 */
#define RECORD_MAX_WORDS (2 + FIELD_END)

ALWAYS_INLINE bool record_is_plain(const uint64_t *record)
{
    return !(record[1] & 1);
}

ALWAYS_INLINE uint32_t record_function(const uint64_t *record)
{
    return (record[1] >> 1) % FUNCTION_LIMIT;
}

ALWAYS_INLINE uint64_t record_duration(const uint64_t *record)
{
    return record_is_plain(record) ? record[1] >> 16 : record[2];
}

ALWAYS_INLINE uint32_t record_present(const uint64_t *record)
{
    return record_is_plain(record) ? 0 : (record[1] >> 16) & FIELDS_KNOWN;
}

/* Written out, because the builtin is a library call on CPUs that we must still support. */
ALWAYS_INLINE uint32_t bits_set(uint32_t bits)
{
    bits -= bits >> 1 & 0x55555555;
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    return ((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

ALWAYS_INLINE size_t record_words(const uint64_t *record)
{
    return record_is_plain(record) ? 2 : 3 + (size_t)bits_set(record_present(record));
}

ALWAYS_INLINE uint64_t record_get(const uint64_t *record, enum field field, uint64_t otherwise)
{
    uint32_t present = record_present(record);
    return present >> field & 1 ? record[3 + bits_set(present & ((1U << field) - 1))] : otherwise;
}

/* Returns the number of words written. */
ALWAYS_INLINE size_t record_write(uint64_t *record, const struct call *call, uint64_t duration)
{
    uint64_t present = call->present;
    SHARED_STORE(record[0], call->start);
    if (LIKELY(!(present | duration >> 48))) {
        SHARED_STORE(record[1], duration << 16 | call->function << 1);
        return 2;
    }
    SHARED_STORE(record[1], present << 16 | call->function << 1 | 1);
    SHARED_STORE(record[2], duration);
    size_t words = 3;
    FIELDS_EACH (field, present)
        SHARED_STORE(record[words++], call->field[field]);
    return words;
}

/* Returns the number of words read. */
ALWAYS_INLINE size_t record_read(const uint64_t *record, struct call *call)
{
    call->start = record[0];
    call->function = record_function(record);
    call->duration = record_duration(record);
    call->present = record_present(record);
    if (record_is_plain(record))
        return 2;
    size_t words = 3;
    FIELDS_EACH (field, call->present)
        call->field[field] = record[words++];
    return words;
}

/* A run of whole records. */
struct records {
    const uint64_t *words;
    size_t count;
};

static inline size_t record_write_thread(uint64_t *record, uint64_t ticks, uint32_t tid)
{
    struct call mark = {.start = ticks, .function = FUNCTION_THREAD_MARK};
    call_set(&mark, FIELD_THREAD, tid);
    return record_write(record, &mark, 0);
}
