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
    uint64_t own_work; /* kernels, copies and fills, */
    uint64_t all_work; /* and those of all threads while it was open in their process */
};

/* Keeps `all_work`. Zeroed is empty. */
struct region_watch {
    struct vector work; /* of each process so far */
    struct map open;    /* by region and process: how many times */
};

ALWAYS_INLINE void region_watch_call(struct region_watch *watch, const struct operation *call)
{
    *VECTOR_AT(watch->work, uint64_t, call->thread->process->number) += operation_is_work(call);
}

void region_watch_event(struct region_watch *watch, struct region *region,
                        const struct scope_event *event);
void region_watch_free(struct region_watch *watch);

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
    REGION_UNCLOSED = 13,
    REGION_CELLS = 15,
};

/* Its result is a set of regions. */
extern const struct analyzer range_analyzer;

/* The columns after the first two. */
#define REGION_COLUMNS                                                                             \
    {"count", UNIT_COUNT}, {"total_ns", UNIT_NS}, {"mean_ns", UNIT_NS}, {"min_ns", UNIT_NS},       \
        {"p50_ns", UNIT_NS}, {"p90_ns", UNIT_NS}, {"p99_ns", UNIT_NS}, {"max_ns", UNIT_NS},        \
        {"calls", UNIT_COUNT}, {"bytes", UNIT_BYTES}, {"device_ns", UNIT_NS},                      \
        {"unclosed", UNIT_COUNT},                                                                  \
    {                                                                                              \
        "elsewhere", UNIT_COUNT                                                                    \
    }

/* Says which may have caused work that they do not count. `kind` is "range" or "model". */
void regions_warn(const struct set *regions, const char *kind);

/* Adds a row for each, longest first. */
void regions_list(struct set *regions, struct table *table);
