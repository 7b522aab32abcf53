/* Wall time, or a window of it, in equal bins, whose number does not depend on the trace. */
#pragma once

#include "tools/input/recorded.h"

#define BIN_COUNT 500

struct axis {
    struct recorded_clock clock;
    uint64_t bin_ns;
    size_t bin;       /* the last that was covered, */
    uint64_t from_ns; /* and its bounds */
    uint64_t to_ns;
};

static inline struct axis axis_over(const struct recorded *recorded)
{
    uint64_t wall_ns = recorded->wall_ns - recorded->from_ns;
    return (struct axis){.clock.recorded = recorded,
                         .bin_ns = GREATER(wall_ns / BIN_COUNT + (wall_ns % BIN_COUNT != 0), 1)};
}

static inline uint64_t axis_start_ns(const struct axis *axis, size_t bin)
{
    return axis->clock.recorded->from_ns + bin * axis->bin_ns;
}

/* What a damaged trace puts past the end goes in the last bin. */
static inline size_t axis_bin(const struct axis *axis, uint64_t time_ns)
{
    return LESSER((time_ns - LESSER(axis_start_ns(axis, 0), time_ns)) / axis->bin_ns,
                  BIN_COUNT - 1);
}

/* Shares out `amount` evenly over a stretch of time, and loses none of it to rounding. */
static inline void bins_spread(uint64_t *bins, const struct axis *axis, uint64_t from_ns,
                               uint64_t to_ns, uint64_t amount)
{
    size_t bin = axis_bin(axis, from_ns);
    uint64_t given = 0;
    for (; bin < BIN_COUNT - 1 && axis_start_ns(axis, bin + 1) < to_ns; bin++) {
        uint64_t due = (uint64_t)((uint128)amount * (axis_start_ns(axis, bin + 1) - from_ns) /
                                  (to_ns - from_ns));
        bins[bin] += due - given;
        given = due;
    }
    bins[bin] += amount - given;
}

/* Adds what was recorded of a stretch. */
ALWAYS_INLINE void bins_cover(uint64_t *bins, struct axis *axis, uint64_t from_ns, uint64_t to_ns)
{
    while (from_ns < to_ns) {
        if (UNLIKELY(from_ns < axis->from_ns || from_ns >= axis->to_ns)) {
            axis->bin = axis_bin(axis, from_ns);
            axis->from_ns = axis_start_ns(axis, axis->bin);
            axis->to_ns = axis->bin < BIN_COUNT - 1 ? axis->from_ns + axis->bin_ns : UINT64_MAX;
        }
        uint64_t end_ns = LESSER(axis->to_ns, to_ns);
        bins[axis->bin] +=
            recorded_until(&axis->clock, end_ns) - recorded_until(&axis->clock, from_ns);
        from_ns = end_ns;
    }
}
