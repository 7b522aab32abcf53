/* Whether a few values differ from a few others by more than they do among themselves. */
#pragma once

#include "buffer/base.h"

/* One figure from each run of a side, lowest first. */
struct measurements {
    const uint64_t *values;
    size_t count;
};

struct measurements measurements_sort(uint64_t *values, size_t count);
uint64_t measurements_median(struct measurements sample);

/* The t that Student's distribution exceeds in size with this chance. `freedom` is at least 1. */
double student_limit(double chance, size_t freedom);

/* The degrees of freedom of the noise between sides with so many runs, at least two each. */
size_t noise_freedom(size_t one, size_t other);

/* How far apart the medians may be by chance, at that t. Each side has at least two values. */
uint64_t noise_between(struct measurements one, struct measurements other, double limit);

/* In at least four of five pairs of runs, that of `higher` is higher. */
bool measurements_are_mostly_above(struct measurements higher, struct measurements lower);
