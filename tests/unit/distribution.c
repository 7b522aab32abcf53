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

/* Few kinds of value give parts that have no buckets yet. */
static void check_merge(uint64_t *seed, uint64_t kinds)
{
    struct distribution all = {0};
    struct distribution whole = {0};
    for (int parts = 0; parts < 4; parts++) {
        struct distribution part = {0};
        uint64_t least = 1 + random_below(seed, 2) * 1000;
        for (uint64_t count = random_below(seed, 3) * 100; count; count--) {
            uint64_t value = least + 37 * random_below(seed, kinds);
            distribution_add(&part, value);
            distribution_add(&all, value);
        }
        distribution_merge(&whole, &part);
        assert_true(!part.count && !part.buckets);
    }
    assert_memory_equal(&whole, &all, offsetof(struct distribution, buckets));
    for (unsigned percent = 1; percent <= 100; percent++)
        assert_int_equal(distribution_percentile(&whole, percent).number,
                         distribution_percentile(&all, percent).number);
    distribution_free(&whole);
    distribution_free(&all);
}

static void merged_parts_are_as_one_of_all_values(void **state)
{
    uint64_t seed = random_seed();
    for (unsigned round = 0; round < 200; round++)
        check_merge(&seed, 1U << round % 4 * 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_hold_as_the_table_grows),
        cmocka_unit_test(a_run_of_equal_values_counts_once_another_comes),
        cmocka_unit_test(merged_parts_are_as_one_of_all_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
