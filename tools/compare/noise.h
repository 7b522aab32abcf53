/* Whether a few values differ from a few others by more than they do among themselves. */
#pragma once

#include "buffer/base.h"

/* One figure from each run of a side, lowest first. */
struct sample {
    const uint64_t *values;
    size_t count;
};

struct sample sample_sort(uint64_t *values, size_t count);
uint64_t sample_median(struct sample sample);

/* The t that Student's distribution exceeds in size with this chance. `freedom` is at least 1. */
double student_limit(double chance, size_t freedom);

/* The degrees of freedom of the noise between sides with so many runs, at least two each. */
size_t noise_freedom(size_t one, size_t other);

/* How far apart the medians may be by chance, at that t. Each side has at least two values. */
uint64_t noise_between(struct sample one, struct sample other, double limit);

/* In at least four of five pairs of runs, that of `higher` is higher. */
bool sample_is_mostly_above(struct sample higher, struct sample lower);
