/* What one pass over the calls tells the summary: where wall time went, the kernels, the copies. */
#pragma once

#include "tools/inputs.h"

struct kernel_activity {
    const char *name;
    uint64_t launches;
    uint64_t host_ns;
};

struct copy_activity {
    uint64_t calls;
    uint64_t bytes;
    uint64_t host_ns;
};

/* Where threads overlap, an instant belongs to the call that began first, so parts add up. */
struct activity {
    bool has_launch;
    uint64_t first_launch_ns;
    uint64_t before_ns[CATEGORY_COUNT]; /* wall time inside calls, up to the first launch */
    uint64_t after_ns[CATEGORY_COUNT];
    struct copy_activity copies[DIRECTION_COUNT];
    struct kernel_activity *kernels; /* most launched first */
    size_t kernel_count;
};

/* From the first start among the traces to the last end. */
uint64_t activity_wall_ns(const struct inputs *inputs);

/* Free `kernels` in any case. */
int activity_measure(struct activity *activity, const struct inputs *inputs);
