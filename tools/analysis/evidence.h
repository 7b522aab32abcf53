/* What the summary is made from. */
#pragma once

#include "dump/totals.h"
#include "tools/analysis/activity.h"

struct evidence {
    const struct inputs *inputs;
    struct totals totals;
    bool has_activity; /* every call has its row */
    struct activity activity;
    bool has_pauses;
    bool knows_wall;  /* or else only a time that it has reached */
    uint64_t wall_ns; /* within the windows */
    uint64_t calls;
    uint64_t failed;
    uint64_t dropped;
    struct vector findings; /* struct finding */
};

/* Call evidence_free() in any case. */
int evidence_gather(struct evidence *evidence, const struct inputs *inputs);
void evidence_free(struct evidence *evidence);
