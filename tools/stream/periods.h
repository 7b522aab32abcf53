/* The distances at which a run of launches repeats, and which of them is a step. */
#pragma once

#include "tools/stream/launches.h"

/* A marker that comes at a steady distance through most of the launches. */
struct period_found {
    struct marker marker;
    uint32_t launches;    /* the usual distance */
    uint32_t occurrences; /* of the marker */
    uint32_t regular;     /* the gaps between them that have about that length */
    uint32_t too_short;
    uint32_t identical;   /* of the regular ones: those that have the commonest kernels */
    uint32_t longest_run; /* of regular ones */
    uint32_t end;         /* of the last regular one */
    uint32_t sums[LAUNCH_SUM_COUNT]; /* over the regular ones */
};

/* Within an eighth. */
static inline bool gap_is_regular(uint32_t gap, uint32_t usual)
{
    return GREATER(gap, usual) - LESSER(gap, usual) <= usual / 8;
}

static inline bool gap_is_too_short(uint32_t gap, uint32_t usual)
{
    return 4 * gap < 3 * usual;
}

static inline bool period_is_exact(const struct period_found *period)
{
    return 3 * period->identical >= 2 * period->regular;
}

/*
 * periods.c: adds those whose markers are `length` launches; with 1, also uploads and reads. The
 * list stays in order of distance, with only the best marker for each.
 */
void periods_add(struct vector *periods, const struct launches *launches, uint32_t length);

/* periods_choose.c: gives a loop without its delay and its times. */
struct loop periods_choose(const struct launches *launches);

/* Takes the best marker of the loop's period in these launches, or none if they lack that period.
 */
void periods_choose_again(struct loop *loop, const struct launches *launches);
