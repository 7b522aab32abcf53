/* Keeps only the buckets of the histogram that are in use, in a hash table. */
#include "tools/base/distribution.h"

#include <stdlib.h>

#include "buffer/histogram.h"
#include "tools/base/messages.h"

#define FIRST_BITS 2

ALWAYS_INLINE void add_to_bucket(struct distribution *distribution, uint64_t bucket, uint64_t count)
{
    uint64_t *place = distribution_first_place(distribution, bucket);
    while (*place && *place >> DISTRIBUTION_COUNT_BITS != bucket)
        if (++place == distribution->buckets + (1U << distribution->bits))
            place = distribution->buckets;
    distribution->used += !*place;
    *place = (*place | bucket << DISTRIBUTION_COUNT_BITS) + count;
}

ALWAYS_INLINE bool is_crowded(const struct distribution *distribution)
{
    return !distribution->buckets || 2 * distribution->used > 1U << distribution->bits;
}

static NEVER_INLINE void grow(struct distribution *distribution)
{
    struct distribution old = *distribution;
    distribution->bits = GREATER(old.bits + 1, FIRST_BITS);
    distribution->buckets = must_have(calloc(1U << distribution->bits, sizeof(uint64_t)));
    distribution->used = 0;
    if (!old.buckets)
        add_to_bucket(distribution, histogram_bucket(old.min), old.count);
    for (size_t i = 0; old.buckets && i < 1U << old.bits; i++)
        if (old.buckets[i])
            add_to_bucket(distribution, old.buckets[i] >> DISTRIBUTION_COUNT_BITS,
                          old.buckets[i] % ((uint64_t)1 << DISTRIBUTION_COUNT_BITS));
    free(old.buckets);
}

void distribution_add_slowly(struct distribution *distribution, uint64_t value)
{
    if (!distribution->buckets && (!distribution->count || value == distribution->min))
        return;
    if (is_crowded(distribution))
        grow(distribution);
    add_to_bucket(distribution, histogram_bucket(value), 1);
}

void distribution_merge(struct distribution *whole, struct distribution *part)
{
    if (!whole->count || !part->count) {
        *whole = whole->count ? *whole : *part;
        *part = (struct distribution){0};
        return;
    }
    if (!part->buckets)
        grow(part);
    for (size_t i = 0; i < 1U << part->bits; i++) {
        if (is_crowded(whole))
            grow(whole);
        if (part->buckets[i])
            add_to_bucket(whole, part->buckets[i] >> DISTRIBUTION_COUNT_BITS,
                          part->buckets[i] % ((uint64_t)1 << DISTRIBUTION_COUNT_BITS));
    }
    whole->count += part->count;
    whole->sum += part->sum;
    whole->min = LESSER(whole->min, part->min);
    whole->max = GREATER(whole->max, part->max);
    free(part->buckets);
    *part = (struct distribution){0};
}

static uint64_t count_up_to(const struct distribution *distribution, uint64_t bucket)
{
    uint64_t count = 0;
    for (size_t i = 0; i < 1U << distribution->bits; i++) {
        uint64_t entry = distribution->buckets[i];
        count += entry % ((uint64_t)1 << DISTRIBUTION_COUNT_BITS) *
                 (entry >> DISTRIBUTION_COUNT_BITS <= bucket);
    }
    return count;
}

struct cell distribution_percentile(const struct distribution *distribution, unsigned percent)
{
    uint64_t rank = histogram_rank(distribution->count, percent);
    uint32_t low = histogram_bucket(distribution->min);
    for (uint32_t high = histogram_bucket(distribution->max); low < high;) {
        uint32_t middle = (low + high) / 2;
        if (count_up_to(distribution, middle) < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return cell_if(distribution->count,
                   LESSER(GREATER(histogram_middle(low), distribution->min), distribution->max));
}

struct cell distribution_mean(const struct distribution *distribution)
{
    uint64_t count = distribution->count;
    return cell_if(count, (distribution->sum + count / 2) / GREATER(count, 1));
}

void distribution_free(struct distribution *distribution)
{
    free(distribution->buckets);
}
