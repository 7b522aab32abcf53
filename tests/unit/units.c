/* Tests numbers as people read them. */
#include "tools/base/units.h"
#include "tests/unit/support.h"

static void assert_reads(struct readable readable, const char *expected)
{
    assert_string_equal(readable.text, expected);
}

static void counts_are_grouped_in_threes(void **state)
{
    assert_reads(readable_count(0), "0");
    assert_reads(readable_count(999), "999");
    assert_reads(readable_count(1000), "1,000");
    assert_reads(readable_count(UINT64_MAX), "18,446,744,073,709,551,615");
}

static void times_keep_three_digits(void **state)
{
    assert_reads(readable_time(999), "999 ns");
    assert_reads(readable_time(1234567), "1.23 ms");
    assert_reads(readable_time(12345678), "12.3 ms");
    assert_reads(readable_time(123456789), "123 ms");
}

static void rounding_up_carries_into_the_next_digit_or_unit(void **state)
{
    assert_reads(readable_time(9996), "10.0 us");
    assert_reads(readable_time(99960), "100 us");
    assert_reads(readable_time(999600), "1.00 ms");
    assert_reads(readable_bytes(MIB - 1), "1.00 MiB");
}

static void minutes_and_hours_start_at_ten(void **state)
{
    const uint64_t second = 1000000000;
    assert_reads(readable_time(599 * second), "599 s");
    assert_reads(readable_time(600 * second), "10.0 min");
    assert_reads(readable_time(36000 * second), "10.0 h");
    assert_reads(readable_time(UINT64_MAX), "5124096 h");
}

static void bytes_go_in_powers_of_1024(void **state)
{
    assert_reads(readable_bytes(1023), "1023 B");
    assert_reads(readable_bytes(1536), "1.50 KiB");
    assert_reads(readable_bytes(UINT64_MAX), "16384 PiB");
}

static void a_share_of_nothing_is_zero(void **state)
{
    assert_reads(readable_share(1, 3), "33.3%");
    assert_reads(readable_share(1, 0), "0.0%");
}

static void a_cell_is_read_in_the_unit_of_its_column(void **state)
{
    struct cell cell = cell_number(123456);
    assert_reads(readable_cell(&cell, UNIT_ID), "123456");
    assert_reads(readable_cell(&cell, UNIT_COUNT), "123,456");
    assert_reads(readable_cell(&cell, UNIT_NS), "123 us");
    assert_reads(readable_cell(&cell, UNIT_BYTES), "121 KiB");
    assert_reads(readable_cell(&cell, UNIT_PERCENT), "12.3%");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_grouped_in_threes),
        cmocka_unit_test(times_keep_three_digits),
        cmocka_unit_test(rounding_up_carries_into_the_next_digit_or_unit),
        cmocka_unit_test(minutes_and_hours_start_at_ten),
        cmocka_unit_test(bytes_go_in_powers_of_1024),
        cmocka_unit_test(a_share_of_nothing_is_zero),
        cmocka_unit_test(a_cell_is_read_in_the_unit_of_its_column),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
