/* Where wall time went. */
#pragma once

#include "tools/stream/analysis.h"

/*
 * Once a process has asked for work, only the lanes that have count. Where those overlap, an
 * instant belongs to the call that began first, so parts add up. What a call spent behind earlier
 * work or a full queue counts as CATEGORY_SYNC. Wall time passes only
 * while recording is on. In a parallel job some rank is always in a call, so there the parts are
 * the mean of each rank's own.
 */
struct wall_time {
    size_t ranks; /* of that mean, or 0 */
    bool has_launch;
    uint64_t first_launch_ns;
    uint64_t before_ns[CATEGORY_COUNT]; /* inside calls, up to the first launch */
    uint64_t after_ns[CATEGORY_COUNT];
    uint64_t full_queue_ns; /* of the waiting after the first launch */
    uint64_t own_ns;        /* spent on device times since then, which no other part has */
};

struct wall_result {
    struct wall_time mean;
    struct vector ranks;
};

extern const struct analyzer wall_analyzer;
