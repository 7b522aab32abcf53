/* The few sentences at the top of the summary: what stands out. */
#pragma once

#include "dump/totals.h"
#include "tools/analysis/activity.h"

struct evidence {
    const struct inputs *inputs;
    struct totals totals;
    bool has_activity; /* every call has its row */
    struct activity activity;
    bool has_pauses;
    uint64_t wall_ns; /* within the windows */
    uint64_t calls;
    uint64_t failed;
    uint64_t dropped;
};

/* Returns the number of lines written. */
size_t findings_write(struct out *out, const struct evidence *evidence);
