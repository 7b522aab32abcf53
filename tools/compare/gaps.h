/* The ways in which traces tell less than all that their program did. */
#pragma once

#include "tools/input/inputs.h"

enum gap {
    GAP_DAMAGED = 1 << 0,
    GAP_NO_ROWS = 1 << 1,
    GAP_DROPPED_CALLS = 1 << 2,
    GAP_DROPPED_RANGES = 1 << 3,
    GAP_NO_DEVICE_TIME = 1 << 4,
    GAP_DROPPED_SPANS = 1 << 5,
    GAP_UNCOLLECTED = 1 << 6,
    GAP_RUNNING = 1 << 7,
    GAP_UNCLEAN = 1 << 8,
    GAP_FAILED = 1 << 9,
    GAP_PAUSED = 1 << 10,
    GAP_UNSEEN = 1 << 11,
    GAP_RANKS = 1 << 12,
    GAP_FILTERED = 1 << 13,
    GAP_PAUSED_WORKER = 1 << 14,
};

#define GAPS_IN_ROWS (GAP_NO_ROWS | GAP_DROPPED_CALLS)

/* Those of any of the traces. */
unsigned gaps_find(const struct inputs *inputs);

/* For the lowest of these gaps: what is so of the run, as in "was recorded at level totals". */
void gaps_describe(struct out *out, const struct inputs *inputs, unsigned gaps);
