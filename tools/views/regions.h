/* Sums for what a program has named, over all traces: its ranges, or its models. */
#pragma once

#include "tools/base/distribution.h"
#include "tools/stream/analysis.h"

struct region {
    const char *name;
    const char *detail;        /* what else tells it from others */
    struct distribution times; /* of each time that it was entered */
    uint64_t total_ns;
    uint64_t unclosed;
    struct effort effort;
};

/* `regions` is a set of them. The texts must stay where they are. */
struct region *regions_find(struct set *regions, const char *name, const char *detail);

/* Takes all that `part` has. */
void regions_merge(struct set *whole, struct set *part);
void regions_release(void *regions);

enum {
    REGION_NAME,
    REGION_DETAIL,
    REGION_COUNT,
    REGION_TOTAL,
    REGION_MEAN,
    REGION_MIN,
    REGION_P50,
    REGION_P90,
    REGION_P99,
    REGION_MAX,
    REGION_CELLS = 14,
};

/* Its result is a set of regions. */
extern const struct analyzer range_analyzer;

/* The columns after the first two. */
#define REGION_COLUMNS                                                                             \
    {"count", UNIT_COUNT}, {"total_ns", UNIT_NS}, {"mean_ns", UNIT_NS}, {"min_ns", UNIT_NS},       \
        {"p50_ns", UNIT_NS}, {"p90_ns", UNIT_NS}, {"p99_ns", UNIT_NS}, {"max_ns", UNIT_NS},        \
        {"calls", UNIT_COUNT}, {"bytes", UNIT_BYTES}, {"device_ns", UNIT_NS},                      \
    {                                                                                              \
        "unclosed", UNIT_COUNT                                                                     \
    }

/* Adds a row for each, longest first. */
void regions_list(struct set *regions, struct table *table);
