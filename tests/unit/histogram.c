/* Tests the histogram's buckets and percentiles against exact values. */
#include "buffer/histogram.h"
#include "tests/unit/support.h"

static void each_bucket_holds_its_own_middle(void **state)
{
    for (uint32_t bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++)
        assert_int_equal(histogram_bucket(histogram_middle(bucket)), bucket);
}

static void a_value_is_within_a_128th_of_its_middle(void **state)
{
    uint64_t seed = random_seed();
    for (int i = 0; i < 100000; i++) {
        uint64_t value = random_wide(&seed, 56);
        assert_near(histogram_middle(histogram_bucket(value)), value,
                    value < HISTOGRAM_EXACT ? 0 : value / 128);
    }
}

static void larger_values_share_the_last_bucket(void **state)
{
    assert_int_equal(histogram_bucket(HISTOGRAM_LARGEST + 1), HISTOGRAM_BUCKETS - 1);
    assert_int_equal(histogram_bucket(UINT64_MAX), HISTOGRAM_BUCKETS - 1);
}

static void percentiles_are_within_two_percent_of_nearest_rank(void **state)
{
    static uint64_t values[5000];
    uint64_t seed = random_seed();
    for (size_t count = 1; count < COUNT_OF(values); count += 1 + count / 8) {
        uint64_t buckets[HISTOGRAM_BUCKETS] = {0};
        unsigned bits = 1 + (unsigned)random_below(&seed, 56);
        for (size_t i = 0; i < count; i++) {
            values[i] = random_wide(&seed, bits);
            buckets[histogram_bucket(values[i])]++;
        }
        qsort(values, count, sizeof(*values), by_value);
        for (unsigned percent = 1; percent <= 100; percent++) {
            uint64_t exact = nearest_rank(values, count, percent);
            assert_near(histogram_percentile(buckets, count, percent), exact, exact / 50);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_bucket_holds_its_own_middle),
        cmocka_unit_test(a_value_is_within_a_128th_of_its_middle),
        cmocka_unit_test(larger_values_share_the_last_bucket),
        cmocka_unit_test(percentiles_are_within_two_percent_of_nearest_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
