/* What the summary is made from. */
#pragma once

#include "dump/read/totals.h"
#include "tools/views/activity.h"

struct evidence {
    const struct inputs *inputs;
    struct totals totals;
    bool has_activity; /* every call has its row */
    struct activity activity;
    bool has_pauses;
    bool knows_wall;  /* or else only a time that it has reached */
    uint64_t wall_ns; /* within the windows */
    bool knows_calls; /* or else only a number that they have reached */
    bool knows_rows;  /* not if a trace was read only as far as its totals */
    uint64_t calls;
    uint64_t failed;
    uint64_t dropped;
    struct vector findings; /* struct finding */
};

/* Call evidence_free() in any case. */
int evidence_gather(struct evidence *evidence, const struct inputs *inputs);
int evidence_gather_totals(struct evidence *evidence, const struct inputs *inputs);
void evidence_free(struct evidence *evidence);

/* Counts wall time over the whole of a command, which may do more than run the traced processes. */
void evidence_widen(struct evidence *evidence, uint64_t start_unix_ns, uint64_t wall_ns);
