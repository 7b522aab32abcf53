/*
 * A t-test on medians. A test on ranks alone could not serve: five runs a side fall apart by chance
 * once in 126, which among a few rows is too often.
 */
#include "tools/compare/noise.h"

#include <math.h>
#include <stdlib.h>

static int by_value(const void *one, const void *other)
{
    uint64_t a = *(const uint64_t *)one;
    uint64_t b = *(const uint64_t *)other;
    return (a > b) - (a < b);
}

struct measurements measurements_sort(uint64_t *values, size_t count)
{
    qsort(values, count, sizeof(*values), by_value);
    return (struct measurements){values, count};
}

uint64_t measurements_median(struct measurements sample)
{
    uint64_t lower = sample.values[(sample.count - 1) / 2];
    return lower + (sample.values[sample.count / 2] - lower) / 2;
}

/* The chance of a t within tan(angle) * sqrt(freedom): Abramowitz and Stegun, 26.7.3 and 4. */
static double student_within(double angle, size_t freedom)
{
    double cosine = cos(angle);
    double term = freedom % 2 ? cosine : 1;
    double sum = 0;
    for (size_t k = 1 + freedom % 2; k < freedom; k += 2) {
        sum += term;
        term *= cosine * cosine * (double)k / (double)(k + 1);
    }
    return freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_limit(double chance, size_t freedom)
{
    double low = 0;
    double high = M_PI_2;
    for (int i = 0; i < 50; i++) {
        double middle = (low + high) / 2;
        *(1 - student_within(middle, freedom) > chance ? &low : &high) = middle;
    }
    return tan(high) * sqrt((double)freedom);
}

/* A disturbed run is slow, never fast: the highest fifth count as the highest of the rest. */
static size_t clipped(size_t count)
{
    return count / 5;
}

size_t noise_freedom(size_t one, size_t other)
{
    return one - clipped(one) + other - clipped(other) - 2;
}

static double squared_deviations(struct measurements sample)
{
    uint64_t ceiling = sample.values[sample.count - 1 - clipped(sample.count)];
    double mean = 0;
    double sum = 0;
    for (size_t i = 0; i < sample.count; i++) {
        double value = (double)(LESSER(sample.values[i], ceiling) - sample.values[0]);
        double shift = value - mean;
        mean += shift / (double)(i + 1);
        sum += shift * (value - mean);
    }
    return sum;
}

uint64_t noise_between(struct measurements one, struct measurements other, double limit)
{
    double variance = (squared_deviations(one) + squared_deviations(other)) /
                      (double)(one.count + other.count - 2);
    /* A median varies pi/2 times as much as a mean. */
    double noise =
        limit * sqrt(M_PI_2 * variance * (1 / (double)one.count + 1 / (double)other.count));
    return (uint64_t)fmin(ceil(noise), 0x1p63);
}

bool measurements_are_mostly_above(struct measurements higher, struct measurements lower)
{
    size_t pairs = 0;
    for (size_t i = 0, below = 0; i < higher.count; i++) {
        while (below < lower.count && lower.values[below] < higher.values[i])
            below++;
        pairs += below;
    }
    return 5 * pairs >= 4 * higher.count * lower.count;
}
