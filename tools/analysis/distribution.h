/* Many times, in memory that follows their variety: a run can have 100,000 kernels. */
#pragma once

#include "dump/table.h"

/* Zeroed is empty. */
struct distribution {
    uint64_t count;
    uint64_t sum;
    uint64_t min;
    uint64_t max;
    uint64_t *buckets; /* in order: the bucket's number in the top bits, then its count */
    uint32_t used;
};

void distribution_add(struct distribution *distribution, uint64_t value);

/* By nearest rank, within 1%. */
struct cell distribution_percentile(const struct distribution *distribution, unsigned percent);

void distribution_free(struct distribution *distribution);
