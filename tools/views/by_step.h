/* The steps of all processes. */
#pragma once

#include "tools/base/distribution.h"
#include "tools/views/phases.h"
#include "tools/views/views.h"

struct step_result {
    struct distribution durations; /* of those whose end is known, as are the next two */
    uint64_t calls;
    uint64_t slowest; /* its number */
    size_t processes; /* that have steps */

    /* Of the process whose steps have the most calls. In a window, all its steps are steady. */
    struct phases phases;
    struct loop loop;
    bool voids_executions; /* in any process */

    /* With a view's request for its options. */
    struct table table;
    unsigned matched; /* a bit for each of its names that something had */
    bool has_steps;
};

extern const struct analyzer step_analyzer;

/* As in "graph#32" or "their uploads". */
void steps_write_marker(struct out *out, const struct step_result *steps, size_t width);

/* Why there are none, for a run without marks. */
void steps_write_none_found(struct out *out, const struct step_result *steps);
