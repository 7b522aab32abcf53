/* Many times, in memory that follows their variety: a run can have 100,000 kernels. */
#pragma once

#include "buffer/histogram.h"
#include "dump/base/table.h"

/* Zeroed is empty. */
struct distribution {
    uint64_t count;
    uint64_t sum;
    uint64_t min;
    uint64_t max;
    /* Null while all are alike. Each has the bucket's number in its top bits, then its count. */
    uint64_t *buckets;
    uint32_t bits;
    uint32_t used;
};

#define DISTRIBUTION_COUNT_BITS 52

void distribution_add_slowly(struct distribution *distribution, uint64_t value);

ALWAYS_INLINE uint64_t *distribution_first_place(const struct distribution *distribution,
                                                 uint64_t bucket)
{
    return &distribution->buckets[bucket & ((1U << distribution->bits) - 1)];
}

/* Most values fall in a bucket that is in use, and in its first place. */
ALWAYS_INLINE void distribution_add(struct distribution *distribution, uint64_t value)
{
    uint64_t bucket = histogram_bucket(value);
    uint64_t *place = distribution->buckets ? distribution_first_place(distribution, bucket) : NULL;
    if (LIKELY(place && *place && *place >> DISTRIBUTION_COUNT_BITS == bucket))
        ++*place;
    else
        distribution_add_slowly(distribution, value);
    distribution->min = distribution->count++ ? LESSER(distribution->min, value) : value;
    distribution->max = GREATER(distribution->max, value);
    distribution->sum += value;
}

/* Leaves `part` empty. */
void distribution_merge(struct distribution *whole, struct distribution *part);

struct cell distribution_mean(const struct distribution *distribution);

/* By nearest rank, within 1%. */
struct cell distribution_percentile(const struct distribution *distribution, unsigned percent);

void distribution_free(struct distribution *distribution);
