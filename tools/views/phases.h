/* How one process's recorded time divides into start-up, the steady state and teardown. */
#pragma once

#include "tools/stream/steps.h"

struct phases {
    const struct trace *trace;
    uint64_t calls;        /* in all its steps */
    uint64_t last_warm_up; /* the number of that step, or 0 */
    uint64_t steady_steps; /* 0 if it has no steady state */
    uint64_t start_up_ns;
    uint64_t steady_ns;
    uint64_t teardown_ns;
    bool is_host_only; /* when the device had done the last step is not known */
};

static inline uint64_t phases_step_ns(const struct phases *phases)
{
    return phases->steady_ns / phases->steady_steps;
}

/* Zeroed is empty. */
struct phase_clock {
    struct phases phases;
    struct vector starts; /* uint64_t: of the warm-up's steps, and of the first steady one */
    struct step last;
};

/* For each step whose end is known, in order. */
void phase_clock_add(struct phase_clock *clock, const struct step *step, bool is_steady);

/* Frees the clock. `last_wait` is that of steps_last_wait(). */
struct phases phase_clock_stop(struct phase_clock *clock, const struct recorded *recorded,
                               struct period last_wait);
