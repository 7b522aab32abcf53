/* Many times, in memory that follows their variety: a run can have 100,000 kernels. */
#pragma once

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

void distribution_add(struct distribution *distribution, uint64_t value);

/* Starts fetching the memory that adding this value will touch. */
void distribution_prefetch(const struct distribution *distribution, uint64_t value);

/* Leaves `part` empty. */
void distribution_merge(struct distribution *whole, struct distribution *part);

struct cell distribution_mean(const struct distribution *distribution);

/* By nearest rank, within 1%. */
struct cell distribution_percentile(const struct distribution *distribution, unsigned percent);

void distribution_free(struct distribution *distribution);
