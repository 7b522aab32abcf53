/* Tests buffered text: numbers, and names quoted for CSV, JSON and terminals. */
#include "dump/base/out.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dump/base/table.h"
#include "tests/unit/support.h"

static void assert_number(uint64_t value)
{
    char expected[NUMBER_ROOM];
    char text[NUMBER_ROOM];
    (void)snprintf(expected, sizeof(expected), "%" PRIu64, value);
    *put_number(text, value) = '\0';
    assert_string_equal(text, expected);
    (void)snprintf(expected, sizeof(expected), "%" PRId64, (int64_t)value);
    *put_signed(text, (int64_t)value) = '\0';
    assert_string_equal(text, expected);
}

static void numbers_read_as_printf_writes_them(void **state)
{
    uint64_t seed = random_seed();
    for (uint64_t power = 1, digits = 1; digits <= 20; power *= 10, digits++) {
        assert_number(power - 1);
        assert_number(power);
    }
    for (uint64_t four_digits = 0; four_digits < 10000; four_digits++)
        assert_number(four_digits * 10001);
    for (int i = 0; i < 50000; i++)
        assert_number(random_wide(&seed, 64));
}

static void each_conversion_of_a_format_works(void **state)
{
    OUT_STRING(text, 128);
    out_format(&text, "%s %c %d %u %ld %zu %lx %lx 100%%", "a", 'b', -1, UINT32_MAX, INT64_MIN,
               SIZE_MAX, 0UL, 0xabc0UL);
    assert_string_equal(out_string(&text),
                        "a b -1 4294967295 -9223372036854775808 18446744073709551615 0 abc0 100%");
}

static void a_string_is_cut_at_its_capacity(void **state)
{
    OUT_STRING(text, 4);
    out_text(&text, "abc");
    assert_int_equal(text.error, 0);
    out_text(&text, "d");
    assert_int_equal(text.error, -ENAMETOOLONG);
    assert_string_equal(out_string(&text), "abc");
}

static void a_file_gets_more_than_the_buffer_holds(void **state)
{
    static char written[MIB + 3];
    static char found[sizeof(written) + 1];
    for (size_t i = 0; i < sizeof(written); i++)
        written[i] = (char)(i % 127);
    struct out out;
    assert_int_equal(out_open(&out, memfd_create("out", 0)), 0);
    out_bytes(&out, written, sizeof(written));
    assert_int_equal(out_close(&out), 0);
    assert_int_equal(pread(out.fd, found, sizeof(found), 0), sizeof(written));
    assert_memory_equal(found, written, sizeof(written));
    close(out.fd);
}

static void assert_writes(void (*writer)(struct out *, const char *), bool is_terminal,
                          const char *name, const char *expected)
{
    OUT_STRING(text, 128);
    text.is_terminal = is_terminal;
    writer(&text, name);
    assert_string_equal(out_string(&text), expected);
}

static void csv_quotes_only_what_needs_it(void **state)
{
    assert_writes(out_csv, false, "", "");
    assert_writes(out_csv, false, "gr\u00f6\u00dfe<int>", "gr\u00f6\u00dfe<int>");
    assert_writes(out_csv, false, "f(a, b)", "\"f(a, b)\"");
    assert_writes(out_csv, false, "a\"b", "\"a\"\"b\"");
    assert_writes(out_csv, false, "a\r\nb", "\"a\r\nb\"");
}

static void csv_keeps_a_formula_as_text(void **state)
{
    for (const char *first = "=+-@\t"; *first; first++)
        assert_writes(out_csv, false, (char[]){*first, '1', 0}, (char[]){'\'', *first, '1', 0});
    assert_writes(out_csv, false, "\r1", "\"'\r1\"");
    assert_writes(out_csv, false, "=f(1,2)", "\"'=f(1,2)\"");
    assert_writes(out_csv, false, "a=1", "a=1");
}

static void json_escapes_quotes_and_control_characters(void **state)
{
    assert_writes(out_json, false, "a\"\\\n\x7f\xc2\x9b\u00e9",
                  "\"a\\\"\\\\\\u000a\\u007f\\u009b\u00e9\"");
}

static void a_terminal_gets_no_control_characters(void **state)
{
    assert_writes(out_printable, true, "\033[2J\a\xc2\x9b\u00e9", "\\x1b[2J\\x07\\x9b\u00e9");
    assert_writes(out_csv, true, "\033[2J", "\\x1b[2J");
    assert_writes(out_csv, true, "\"\n", "\"\"\"\\x0a\"");
}

static void a_table_leaves_unknown_values_empty(void **state)
{
    static const struct column columns[] = {
        {"name", UNIT_TEXT}, {"n", UNIT_COUNT}, {"share", UNIT_PERCENT}};
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    table_add(&table, (struct cell[]){cell_text("a,b"), cell_number(0), cell_percent(2, 3)});
    table_add(&table, (struct cell[]){cell_text("c"), cell_if(false, 5), cell_percent(1, 10000)});
    OUT_STRING(text, 128);
    table_write_csv(&text, &table);
    assert_string_equal(out_string(&text), "name,n,share\n\"a,b\",0,66.6667\nc,,0.0100\n");
    vector_free(&table.cells);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_read_as_printf_writes_them),
        cmocka_unit_test(each_conversion_of_a_format_works),
        cmocka_unit_test(a_string_is_cut_at_its_capacity),
        cmocka_unit_test(a_file_gets_more_than_the_buffer_holds),
        cmocka_unit_test(csv_quotes_only_what_needs_it),
        cmocka_unit_test(csv_keeps_a_formula_as_text),
        cmocka_unit_test(json_escapes_quotes_and_control_characters),
        cmocka_unit_test(a_terminal_gets_no_control_characters),
        cmocka_unit_test(a_table_leaves_unknown_values_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
