/* A distribution's percentiles, against those of the sorted values. */
#include "tools/base/distribution.h"

#include "tests/unit/support.h"

/* The values are those of a curve, in an order that jumps about. */
static void check_curve(uint64_t count, uint64_t steepness)
{
    struct distribution distribution = {0};
    for (uint64_t i = 0; i < count; i++) {
        uint64_t place = i * 7919 % count;
        distribution_add(&distribution, 5 + place * place * steepness);
    }
    for (unsigned percent = 1; percent <= 100; percent++) {
        uint64_t place = (count * percent + 99) / 100 - 1;
        uint64_t exact = 5 + place * place * steepness;
        assert_in_range(distribution_percentile(&distribution, percent).number, exact - exact / 100,
                        exact + exact / 100);
    }
    distribution_free(&distribution);
}

static void percentiles_hold_as_the_table_grows(void **state)
{
    for (uint64_t count = 1; count < 5000; count += 1 + count / 2)
        for (uint64_t steepness = 0; steepness < 100000; steepness = 1 + 30 * steepness)
            check_curve(count, steepness);
}

static void a_run_of_equal_values_counts_once_another_comes(void **state)
{
    struct distribution distribution = {0};
    assert_false(distribution_percentile(&distribution, 50).is_known);
    for (int i = 0; i < 100; i++)
        distribution_add(&distribution, i < 90 ? 0 : 200);
    assert_int_equal(distribution_percentile(&distribution, 90).number, 0);
    assert_int_equal(distribution_percentile(&distribution, 91).number, 200);
    distribution_free(&distribution);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_hold_as_the_table_grows),
        cmocka_unit_test(a_run_of_equal_values_counts_once_another_comes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
