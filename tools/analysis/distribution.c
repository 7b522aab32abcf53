/* Keeps only the buckets of the histogram that are in use. */
#include "tools/analysis/distribution.h"

#include <stdlib.h>

#include "buffer/histogram.h"
#include "tools/command.h"

#define COUNT_BITS 52

void distribution_add(struct distribution *distribution, uint64_t value)
{
    distribution->min = distribution->count++ ? LESSER(distribution->min, value) : value;
    distribution->max = GREATER(distribution->max, value);
    distribution->sum += value;

    uint64_t key = (uint64_t)histogram_bucket(value) << COUNT_BITS;
    size_t used = distribution->used;
    size_t at = 0;
    for (size_t left = used; left > 1; left -= left / 2)
        at += distribution->buckets[at + left / 2 - 1] < key ? left / 2 : 0;
    at += used && distribution->buckets[at] < key;
    if (at == used || (distribution->buckets[at] ^ key) >> COUNT_BITS) {
        if (!(used & (used - 1)))
            distribution->buckets =
                must_have(reallocarray(distribution->buckets, GREATER(2 * used, 1), sizeof(key)));
        memmove(distribution->buckets + at + 1, distribution->buckets + at,
                (used - at) * sizeof(key));
        distribution->buckets[at] = key;
        distribution->used++;
    }
    distribution->buckets[at]++;
}

struct cell distribution_percentile(const struct distribution *distribution, unsigned percent)
{
    uint64_t rank = histogram_rank(distribution->count, percent);
    uint64_t seen = 0;
    for (size_t i = 0; i < distribution->used; i++) {
        seen += distribution->buckets[i] % ((uint64_t)1 << COUNT_BITS);
        uint64_t value = histogram_middle((uint32_t)(distribution->buckets[i] >> COUNT_BITS));
        if (seen >= rank)
            return cell_number(LESSER(GREATER(value, distribution->min), distribution->max));
    }
    return (struct cell){0};
}

void distribution_free(struct distribution *distribution)
{
    free(distribution->buckets);
}
