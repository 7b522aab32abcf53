/* What one pass over the calls tells: where wall time went, and what the devices did. */
#pragma once

#include "tools/stream/busy.h"
#include "tools/stream/steps.h"
#include "tools/views/work.h"

/* Of the steps that were recorded. */
struct step_times {
    struct distribution durations;
    uint64_t calls;
    uint64_t slowest; /* its number */
};

/*
 * Where threads overlap, an instant belongs to the call that began first, so parts add up. What a
 * blocking call spent waiting for earlier work counts as CATEGORY_SYNC. Wall time passes only
 * while recording is on. In a parallel job some rank is always in a call, so there the parts are
 * the mean of each rank's own.
 */
struct activity {
    size_t ranks; /* of that mean, or 0 */
    bool has_launch;
    bool has_spans;
    uint64_t first_launch_ns;
    uint64_t before_ns[CATEGORY_COUNT]; /* wall time inside calls, up to the first launch */
    uint64_t after_ns[CATEGORY_COUNT];
    struct work_groups groups; /* sorted */
    struct devices_busy devices;
    struct step_times steps;
    struct trace *traces; /* shallow copies, to which the groups point */
};

/* Call activity_free() in any case. It also takes an activity that is zeroed. */
int activity_measure(struct activity *activity, const struct inputs *inputs);
int activity_measure_with_steps(struct activity *activity, const struct inputs *inputs);
void activity_free(struct activity *activity);
