/* The steps of all processes. */
#pragma once

#include "tools/base/distribution.h"
#include "tools/views/views.h"

/* How one process spent its recorded time. */
struct phases {
    const struct trace *trace;
    uint64_t calls;        /* in its steps, by which the process is chosen */
    uint64_t last_warm_up; /* the number of that step, or 0 */
    uint64_t steady_steps; /* 0 if it has no steady state */
    uint64_t start_up_ns;
    uint64_t steady_ns;
    uint64_t teardown_ns;
};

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
