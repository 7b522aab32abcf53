/* Tests the noise test against printed tables, and on runs drawn by chance. */
#include "tools/compare/noise.h"
#include "tests/unit/support.h"

#include <math.h>

enum { RUNS = 5, TRIALS = 4000 };

static void limits_are_those_of_the_tables(void **state)
{
    static const struct {
        double chance;
        size_t freedom;
        double limit;
    } known[] = {{0.05, 1, 12.706}, {0.05, 2, 4.303},  {0.05, 3, 3.182},  {0.05, 8, 2.306},
                 {0.01, 9, 3.250},  {0.001, 8, 5.041}, {0.05, 120, 1.980}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        assert_true(fabs(student_limit(known[i].chance, known[i].freedom) - known[i].limit) < 1e-3);
}

static void a_median_does_not_overflow(void **state)
{
    uint64_t values[] = {UINT64_MAX, 1, UINT64_MAX - 2, UINT64_MAX};
    assert_true(measurements_median(measurements_sort(values, 4)) == UINT64_MAX - 1);
    assert_true(measurements_median(measurements_sort(values, 3)) == UINT64_MAX - 2);
}

static double uniform(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005 + 1442695040888963407;
    return (double)(*seed >> 11) * 0x1p-53;
}

/* Runs vary by 3%, and one in twenty is disturbed and takes up to twice as long. */
static struct measurements draw(uint64_t *values, double typical, uint64_t *seed)
{
    for (size_t i = 0; i < RUNS; i++) {
        double normal = -6;
        for (int j = 0; j < 12; j++)
            normal += uniform(seed);
        double disturbance = uniform(seed) < 0.05 ? uniform(seed) : 0;
        values[i] = (uint64_t)(typical * (1 + 0.03 * normal + disturbance));
    }
    return measurements_sort(values, RUNS);
}

static size_t alarms(double factor, size_t rows)
{
    double limit = student_limit(0.05 / (double)rows, noise_freedom(RUNS, RUNS));
    uint64_t seed = 1;
    size_t count = 0;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        bool is_alarmed = false;
        for (size_t row = 0; row < rows; row++) {
            uint64_t values[2][RUNS];
            struct measurements before = draw(values[0], 1e6, &seed);
            struct measurements after = draw(values[1], row ? 1e6 : 1e6 * factor, &seed);
            uint64_t bar = measurements_median(before) + noise_between(before, after, limit);
            is_alarmed |= measurements_median(after) >
                              GREATER(bar, measurements_median(before) * 105 / 100) &&
                          measurements_are_mostly_above(after, before);
        }
        count += is_alarmed;
    }
    return count;
}

static void unchanged_rows_seldom_raise_an_alarm_however_many_they_are(void **state)
{
    assert_in_range(alarms(1, 1), 0, TRIALS / 20);
    assert_in_range(alarms(1, 10), 0, TRIALS / 20);
    assert_in_range(alarms(1, 100), 0, TRIALS / 20);
}

static void a_quarter_more_is_caught_despite_disturbed_runs(void **state)
{
    assert_in_range(alarms(1.25, 10), TRIALS - TRIALS / 20, TRIALS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(limits_are_those_of_the_tables),
        cmocka_unit_test(a_median_does_not_overflow),
        cmocka_unit_test(unchanged_rows_seldom_raise_an_alarm_however_many_they_are),
        cmocka_unit_test(a_quarter_more_is_caught_despite_disturbed_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
