/* A clock that stands still while no process is recorded. */
#pragma once

#include "tools/input/inputs.h"

/* From the first start among the traces to the last end, or to the end of their window. */
uint64_t inputs_wall_ns(const struct inputs *inputs);

/* Where their window begins, or 0. */
uint64_t inputs_from_ns(const struct inputs *inputs);

static inline uint64_t inputs_length_ns(const struct inputs *inputs)
{
    return inputs_wall_ns(inputs) - inputs_from_ns(inputs);
}

/* Zeroed keeps the time of the traces' axis. */
struct recorded {
    bool has_pauses;
    struct vector windows; /* struct period, with `on_ns` for the length of all before it */
    uint64_t from_ns;      /* where a window begins */
    uint64_t wall_ns;
    uint64_t total_ns; /* of that, when some process was recorded. Shares and rates are of this. */
};

void recorded_open(struct recorded *recorded, const struct inputs *inputs);
void recorded_free(struct recorded *recorded);

/* Remembers the window of the last question, since times come nearly in order. Set `recorded`. */
struct recorded_clock {
    const struct recorded *recorded;
    struct period window;
};

struct period recorded_window(const struct recorded *recorded, uint64_t time_ns);

/* How much had been recorded by this time. */
ALWAYS_INLINE uint64_t recorded_until(struct recorded_clock *clock, uint64_t time_ns)
{
    struct period *window = &clock->window;
    if (UNLIKELY(time_ns < window->start_ns || time_ns >= window->end_ns)) {
        *window = recorded_window(clock->recorded, time_ns);
        time_ns = LESSER(GREATER(time_ns, window->start_ns), window->end_ns);
    }
    return window->on_ns + time_ns - window->start_ns;
}
