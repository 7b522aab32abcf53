/*
 * Puts a device's nanoseconds on the host's ticks. No instant is known on both clocks, only bounds:
 * work begins after its call did, and has ended before we see that it has. The clock is the lowest
 * line that keeps to them, and its rate departs from the nominal one only as far as they demand.
 *
 * One thread at a time may use a clock. Zeroed is ready.
 */
#pragma once

#include "buffer/span.h"

/* An instant on the device's clock, and a bound on it in ticks. */
struct bound {
    uint64_t device_ns;
    uint64_t ticks;
};

struct device_clock {
    struct bound lower; /* the line passes through it */
    struct bound upper; /* the one closest above the line; no ticks until there is one */
    int64_t nominal;    /* ticks in a nanosecond, in fixed point */
    int64_t drift;      /* added to that */
    uint64_t nominal_due;
    struct bound ceiling; /* from the last wait: all that had ended by then */
};

/* The instant was no earlier, or no later, than `ticks`. A clock needs a lower bound first. */
void device_clock_after(struct device_clock *clock, uint64_t device_ns, uint64_t ticks);
void device_clock_before(struct device_clock *clock, uint64_t device_ns, uint64_t ticks);

/* A wait for work that ended at this instant returned at `ticks`. */
void device_clock_waited(struct device_clock *clock, uint64_t device_ns, uint64_t ticks);

/*
 * Gives a span its start and duration. Whatever the clock says, it starts no earlier than its call
 * and ends no later than `deadline`, by which it is known to have ended. `last` is the end of the
 * stream's last span, and is updated: what did not overlap on the device does not on the host.
 * Where all that leaves too little room, as it may before the drift is known, the span is
 * shortened.
 */
void device_clock_place(struct device_clock *clock, struct span *span, uint64_t start_ns,
                        uint64_t end_ns, uint64_t deadline, struct bound *last);

/* The same for an interval around the work, which may begin before the call. The clock must have a
 * lower bound. */
void device_clock_place_around(struct device_clock *clock, struct span *span, uint64_t start_ns,
                               uint64_t end_ns, uint64_t deadline, struct bound *last);

/* On an in-order stream, work that ends after the last has waited for it, whatever its start says.
 */
static inline uint64_t start_in_order(const struct bound *last, uint64_t start_ns, uint64_t end_ns)
{
    return end_ns >= last->device_ns ? GREATER(start_ns, last->device_ns) : start_ns;
}
