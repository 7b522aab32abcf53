/* Buckets for durations: exact below 256, then 64 to a doubling, so the middle is within 0.8%. */
#pragma once

#include "buffer/base.h"

#define HISTOGRAM_STEP_BITS 6
#define HISTOGRAM_EXACT 256U
#define HISTOGRAM_LARGEST (((uint64_t)1 << 56) - 1)
#define HISTOGRAM_BUCKETS (HISTOGRAM_EXACT + ((56 - 8) << HISTOGRAM_STEP_BITS))

ALWAYS_INLINE uint32_t histogram_bucket(uint64_t value)
{
    if (value < HISTOGRAM_EXACT)
        return (uint32_t)value;
    value = LESSER(value, HISTOGRAM_LARGEST);
    uint32_t shift = 63 - (uint32_t)__builtin_clzll(value) - HISTOGRAM_STEP_BITS;
    return (shift << HISTOGRAM_STEP_BITS) + (uint32_t)(value >> shift) + 64;
}

static inline uint64_t histogram_middle(uint32_t bucket)
{
    if (bucket < HISTOGRAM_EXACT)
        return bucket;
    uint32_t shift = (bucket >> HISTOGRAM_STEP_BITS) - 2;
    uint64_t lowest = (uint64_t)(64 + bucket % 64) << shift;
    return lowest + ((uint64_t)1 << (shift - 1));
}

static inline uint64_t histogram_rank(uint64_t total, unsigned percent)
{
    return (uint64_t)(((uint128)total * percent + 99) / 100);
}

/* The nearest-rank percentile of `total` values counted in `buckets`. */
static inline uint64_t histogram_percentile(const uint64_t *buckets, uint64_t total,
                                            unsigned percent)
{
    uint64_t rank = histogram_rank(total, percent);
    uint32_t bucket = 0;
    for (uint64_t seen = buckets[0]; seen < rank && bucket + 1 < HISTOGRAM_BUCKETS;)
        seen += buckets[++bucket];
    return histogram_middle(bucket);
}
