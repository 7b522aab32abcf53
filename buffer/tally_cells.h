/* Finds a cell and adds to it. Inline, since the fold does so for every record. */
#pragma once

#include "buffer/tally.h"

/* Makes the cell if it is new, and saves its words for this generation. */
uint64_t *cell_touch(struct tally *tally, uint32_t function, uint32_t part);

ALWAYS_INLINE uint64_t cell_key(uint32_t function, uint32_t part)
{
    return (uint64_t)part << 16 | function;
}

ALWAYS_INLINE uint16_t *share_slots(const struct tally *tally)
{
    return VECTOR_ITEMS(tally->index, struct tally_index)->shares;
}

/* Where the cell's number is kept, which is 0 until it exists. */
ALWAYS_INLINE uint16_t *cell_entry(const struct tally *tally, uint32_t function, uint32_t part)
{
    if (part < SHARE_PART)
        return &tally_row(tally, function)[part];
    uint16_t *slots = share_slots(tally);
    uint64_t key = cell_key(function, part);
    size_t slot = slot_of(key, SHARE_BITS);
    while (UNLIKELY(tally->cells->cell[slots[slot]].key != key) && slots[slot])
        slot = (slot + 1) % SHARE_SLOTS;
    return &slots[slot];
}

/*
 * The words are good until the next call. Cell 0 is never stamped, so one comparison finds both
 * missing and unsaved cells.
 */
ALWAYS_INLINE uint64_t *cell_words(struct tally *tally, uint32_t function, uint32_t part)
{
    struct tally_cell *cell = &tally->cells->cell[*cell_entry(tally, function, part)];
    __asm__("" : "+r"(cell)); /* or else GCC works the address out twice */
    return LIKELY(cell->stamp == tally->generation) ? cell->words
                                                    : cell_touch(tally, function, part);
}

ALWAYS_INLINE void word_add(uint64_t *word, uint64_t value)
{
    SHARED_STORE(*word, *word + value);
}

ALWAYS_INLINE void sums_add_times(uint64_t *sums, uint64_t calls, uint64_t ticks, uint64_t min,
                                  uint64_t max, uint128 squares)
{
    word_add(&sums[SUM_TIMED], calls);
    word_add(&sums[SUM_TICKS], ticks);
    if (UNLIKELY(min < sums[SUM_MIN]))
        SHARED_STORE(sums[SUM_MIN], min);
    if (UNLIKELY(max > sums[SUM_MAX]))
        SHARED_STORE(sums[SUM_MAX], max);
    squares += (uint128)sums[SUM_SQUARES_HIGH] << 64 | sums[SUM_SQUARES_LOW];
    SHARED_STORE(sums[SUM_SQUARES_LOW], (uint64_t)squares);
    SHARED_STORE(sums[SUM_SQUARES_HIGH], (uint64_t)(squares >> 64));
}
