/*
 * A call as a ring holds it: a run of 64-bit words.
 *
 *   - the start;
 *   - duration << 16 | function << 2 | form, with `present` for the duration under RECORD_FIELDS;
 *   - with RECORD_WORK, the four work words;
 *   - with RECORD_FIELDS, the duration and then each present field.
 */
#pragma once

#include "buffer/call.h"

enum { RECORD_WORK = 1, RECORD_FIELDS = 2 };

#define RECORD_MAX_WORDS (2 + WORK_WORDS + FIELD_END)

/* A longer duration needs a word of its own. */
#define RECORD_DURATION_BITS 48

/* A run of whole records. */
struct records {
    const uint64_t *words;
    size_t count;
};

ALWAYS_INLINE uint32_t record_function(const uint64_t *record)
{
    return (record[1] >> 2) % FUNCTION_LIMIT;
}

/* The words before the fields. */
ALWAYS_INLINE size_t record_fixed_words(const uint64_t *record)
{
    return 2 + (record[1] & RECORD_WORK) * WORK_WORDS;
}

ALWAYS_INLINE uint64_t record_duration(const uint64_t *record)
{
    return record[1] & RECORD_FIELDS ? record[record_fixed_words(record)] : record[1] >> 16;
}

ALWAYS_INLINE uint32_t record_present(const uint64_t *record)
{
    return record[1] & RECORD_FIELDS ? (record[1] >> 16) & FIELDS_KNOWN : 0;
}

/* A loop, because few bits are set, and its branch lets the processor start on the next record. */
ALWAYS_INLINE uint32_t bits_set(uint32_t bits)
{
    uint32_t count = 0;
    for (; bits; bits &= bits - 1)
        count++;
    return count;
}

ALWAYS_INLINE size_t record_words(const uint64_t *record)
{
    size_t fixed = record_fixed_words(record);
    return record[1] & RECORD_FIELDS ? fixed + 1 + bits_set(record_present(record)) : fixed;
}

/* Both have room for RECORD_MAX_WORDS, and what follows the record may be copied too. */
ALWAYS_INLINE void record_copy(uint64_t *to, const uint64_t *record)
{
    enum { USUAL_WORDS = 10 };
    __builtin_memcpy(to, record, USUAL_WORDS * sizeof(*record));
    if (UNLIKELY(record_words(record) > USUAL_WORDS))
        __builtin_memcpy(to, record, RECORD_MAX_WORDS * sizeof(*record));
}

ALWAYS_INLINE bool record_has(const uint64_t *record, enum field field)
{
    return (record[1] & RECORD_WORK && work_place((const struct work *)(record + 2), field)) ||
           record_present(record) >> field & 1;
}

ALWAYS_INLINE uint64_t record_get(const uint64_t *record, enum field field, uint64_t otherwise)
{
    uint64_t placed = place_mask(field) && record[1] & RECORD_WORK
                          ? work_place((const struct work *)(record + 2), field)
                          : 0;
    uint32_t present = record_present(record);
    if (placed || !(present >> field & 1))
        return placed ? placed - 1 : otherwise;
    return record[record_fixed_words(record) + 1 + bits_set(present & ((1U << field) - 1))];
}

/* Writes all but the fields. `upper` is the rest of the second word. Returns the words written. */
ALWAYS_INLINE size_t record_write_fixed(uint64_t *record, const struct call *call, uint64_t upper,
                                        bool has_work)
{
    SHARED_STORE(record[0], call->start);
    SHARED_STORE(record[1], upper | call->function << 2 | has_work);
    if (has_work)
        work_store(record + 2, call->work);
    return has_work ? 2 + WORK_WORDS : 2;
}

/* Returns the number of words written. */
ALWAYS_INLINE size_t record_write(uint64_t *record, const struct call *call, uint64_t duration)
{
    uint64_t present = call->present;
    bool has_work = !work_is_empty(&call->work);
    if (LIKELY(!(present | duration >> RECORD_DURATION_BITS)))
        return record_write_fixed(record, call, duration << 16, has_work);
    size_t words = record_write_fixed(record, call, present << 16 | RECORD_FIELDS, has_work);
    SHARED_STORE(record[words++], duration);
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
    call->work = record[1] & RECORD_WORK ? *(const struct work *)(record + 2) : (struct work){{0}};
    size_t words = record_fixed_words(record);
    if (LIKELY(!(record[1] & RECORD_FIELDS)))
        return words;
    FIELDS_EACH (field, call->present)
        call->field[field] = record[++words];
    return words + 1;
}

static inline size_t record_write_thread(uint64_t *record, uint64_t ticks, uint32_t tid)
{
    struct call mark;
    mark.start = ticks;
    mark.function = FUNCTION_THREAD_MARK;
    call_clear_fields(&mark);
    call_set(&mark, FIELD_THREAD, tid);
    return record_write(record, &mark, 0);
}
