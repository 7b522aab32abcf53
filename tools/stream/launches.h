/* A bounded run of one process's launches, in memory, to look for a period in. */
#pragma once

#include "tools/stream/follower.h"

#define LAUNCHES_LIMIT 65536

/* The first three count the launches before which that happened, once or more. */
enum launch_sum { SUM_UPLOADS, SUM_READS, SUM_THREAD_CHANGES, SUM_GRAPHS, LAUNCH_SUM_COUNT };

struct launch {
    uint64_t start_ns;
    uint64_t begin_ns; /* of the first upload since the launch before, or else its own start */
    uint32_t symbol;
    uint32_t content; /* the hashes of all earlier launches, added up */
    uint32_t sums[LAUNCH_SUM_COUNT];
};

struct launches {
    struct vector storage;
    const struct launch *items; /* and one more, which has only sums */
    uint32_t count;
    bool reaches_end;
};

/* Reads from this time of the trace on. Free `storage`. */
struct launches launches_read(const struct trace *trace, uint64_t from_ns);

/* The same for short runs from all over a long trace, one after another. */
struct launches launches_sample(const struct trace *trace, uint32_t runs, uint32_t each);

static inline bool launches_follow(const struct launches *launches, uint32_t at,
                                   enum launch_sum sum)
{
    return launches->items[at].sums[sum] != (at ? launches->items[at - 1].sums[sum] : 0);
}

/* Where the marker occurs: a uint32_t for each launch that it comes right before. */
struct vector launches_find(const struct launches *launches, const struct marker *marker);
