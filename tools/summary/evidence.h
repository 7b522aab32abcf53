/* What the summary is made from. */
#pragma once

#include "dump/read/totals.h"
#include "tools/summary/wall.h"
#include "tools/views/busy.h"
#include "tools/views/by_step.h"
#include "tools/views/memory.h"
#include "tools/views/work.h"

struct evidence {
    const struct inputs *inputs;
    struct totals totals;
    /* Copies of the analysis's results. The next five are empty unless every call has its row. */
    struct vector findings; /* struct finding */
    struct wall_time wall;
    struct work_result work;
    struct vector devices; /* struct device_use */
    struct step_result steps;
    const struct memory_result *memory; /* or null */
    bool has_activity;                  /* it has */
    bool has_findings;                  /* they were looked for */

    bool has_pauses;
    bool knows_wall;  /* or else only a time that it has reached */
    uint64_t wall_ns; /* within the windows */
    bool knows_calls; /* or else only a number that they have reached */
    bool knows_rows;  /* not if a trace was read only as far as its totals */
    uint64_t calls;
    uint64_t failed;
    uint64_t dropped;
};

void evidence_want(struct analysis *analysis);

/* After the analysis has run. Without evidence_want(), it is from the totals alone. */
void evidence_gather(struct evidence *evidence, const struct analysis *analysis);
void evidence_free(struct evidence *evidence);

/* Counts wall time over the whole of a command, which may do more than run the traced processes. */
void evidence_widen(struct evidence *evidence, uint64_t start_unix_ns, uint64_t wall_ns);
