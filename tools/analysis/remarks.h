/* What the summary is made from, and its remarks on figures that are easily misread. */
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
    struct vector findings; /* struct finding */
};

/* Returns the number of lines written, which is at most `room`. */
size_t remarks_write(struct out *out, const struct evidence *evidence, size_t room);
