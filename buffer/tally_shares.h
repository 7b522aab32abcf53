/* Adds a record to the share of its device, its direction and the call around it. */
#pragma once

#include "buffer/tally_cells.h"

/* The bits of a record's second work word that decide its share. */
#define SHARE_MASK                                                                                 \
    (place_mask(FIELD_DIRECTION) << work_places[FIELD_DIRECTION].shift |                           \
     place_mask(FIELD_DEVICE) << work_places[FIELD_DEVICE].shift)

ALWAYS_INLINE uint64_t share_bits(const uint64_t *record)
{
    return record[1] & RECORD_WORK ? record[3] & SHARE_MASK : 0;
}

ALWAYS_INLINE uint64_t *share_add(struct tally *tally, uint32_t function, uint64_t bits,
                                  uint32_t outer, const uint64_t sums[3])
{
    struct work work = {{0, bits}};
    uint32_t direction = (uint32_t)work_place(&work, FIELD_DIRECTION);
    struct tally_share share = {direction - (direction > 0),
                                (uint32_t)work_place(&work, FIELD_DEVICE), outer};
    uint64_t *words = cell_words(tally, function, share_part(share));
    word_add(&words[SHARE_CALLS], sums[SHARE_CALLS]);
    word_add(&words[SHARE_TICKS], sums[SHARE_TICKS]);
    word_add(&words[SHARE_BYTES], sums[SHARE_BYTES]);
    return words;
}

struct outer {
    uint32_t function;
    bool has_bytes;
};

/* A call's record comes before that of the call around it, which is looked for once for all. */
struct lookahead {
    const uint64_t *end;
    struct outer_record {
        const uint64_t *record; /* the next one of less than `depth`, or the end */
        uint64_t depth;
    } found[4];
};

/* `next` is the end of `record`. */
struct outer outer_of(const struct tally *tally, struct lookahead *ahead, const uint64_t *record,
                      const uint64_t *next, uint64_t depth);

/* The record of an outermost call whose only fields are its nested time and perhaps a stack. */
#define OUTERMOST_MASK (~(0xffff | (uint64_t)1 << FIELD_STACK << 16) | RECORD_FIELDS)
#define OUTERMOST ((uint64_t)1 << FIELD_NESTED << 16 | RECORD_FIELDS)

ALWAYS_INLINE void fold_share(struct tally *tally, struct lookahead *ahead, const uint64_t *record,
                              const uint64_t *next, uint64_t depth, const uint64_t sums[3])
{
    struct outer outer = {0};
    if (depth == 1 && next < ahead->end && (next[1] & OUTERMOST_MASK) == OUTERMOST &&
        next[0] <= record[0])
        outer = (struct outer){record_function(next), next[1] & RECORD_WORK && next[2]};
    else if (depth)
        outer = outer_of(tally, ahead, record, next, depth);
    uint64_t bits = share_bits(record);
    if (!bits && !outer.function)
        return;
    uint64_t *words = share_add(tally, record_function(record), bits, outer.function, sums);
    if (outer.has_bytes)
        word_add(&words[SHARE_REPEATED_BYTES], sums[SHARE_BYTES]);
}
