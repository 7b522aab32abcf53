/* The union of stretches of time that come roughly in order. */
#pragma once

#include "tools/base/containers.h"

/* Zeroed is empty. */
struct intervals {
    struct vector open;    /* struct pair: {start, end} of those that later ones may yet overlap */
    struct vector settled; /* the same, apart and in order, until the next intervals_settle() */
    size_t kept;           /* open after that */
};

ALWAYS_INLINE void intervals_add(struct intervals *intervals, uint64_t start, uint64_t end)
{
    *VECTOR_ADD(intervals->open, struct pair) = (struct pair){start, GREATER(start, end)};
}

/* Settling no more often than this takes linear time in all. */
static inline bool intervals_are_due(const struct intervals *intervals)
{
    return VECTOR_COUNT(intervals->open, struct pair) >= 2 * intervals->kept + 256;
}

/* Joins them, and settles those that have ended by `now`, before which no other may start. */
void intervals_settle(struct intervals *intervals, uint64_t now);

void intervals_free(struct intervals *intervals);
