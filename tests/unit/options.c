/* Tests how options are read from the environment. */
#include "preload/options/options.h"
#include "tests/unit/environment.h"

static struct options options;
static char complaint[MESSAGE_SIZE];

static bool read_all(char *const *environment)
{
    struct out why = {.data = complaint, .capacity = sizeof(complaint) - 1, .fd = -1};
    options_init(&options);
    bool is_good = options_read(&options, environment, &why);
    assert_int_equal(is_good, !*out_string(&why));
    return is_good;
}

#define READ(...) read_all(ENVIRONMENT(__VA_ARGS__))

static void empty_values_and_other_variables_leave_the_defaults(void **state)
{
    assert_true(READ("ACCELTAP_LEVEL=", "ACCELTAP_CSV= ", "ACCELTAP_OTHER=", "ACCELTAPLOG=x"));
    assert_int_equal(options.level, LEVEL_CALLS);
    assert_int_equal(options.log, LOG_WARN);
    assert_int_equal(options.max_size, 0);
    assert_int_equal(options.keep, KEEP_FIRST);
    assert_int_equal(options.csv, CSV_AUTO);
    assert_string_equal(options.output, "");
}

static void keywords_ignore_case_and_spaces(void **state)
{
    assert_true(READ("ACCELTAP_LEVEL= Totals\t", "ACCELTAP_LOG=QUIET", "ACCELTAP_KEEP=last\n"));
    assert_int_equal(options.level, LEVEL_TOTALS);
    assert_int_equal(options.log, LOG_QUIET);
    assert_int_equal(options.keep, KEEP_LAST);
}

static void a_level_may_be_a_number(void **state)
{
    assert_true(READ("ACCELTAP_LEVEL=0") && options.level == LEVEL_OFF);
    assert_true(READ("ACCELTAP_LEVEL=1") && options.level == LEVEL_TOTALS);
    assert_false(READ("ACCELTAP_LEVEL=9"));
}

static void a_switch_has_four_spellings(void **state)
{
    const char *off[] = {"ACCELTAP_CSV=off", "ACCELTAP_CSV=0", "ACCELTAP_CSV=No",
                         "ACCELTAP_CSV=FALSE"};
    const char *on[] = {"ACCELTAP_CSV=on", "ACCELTAP_CSV=1", "ACCELTAP_CSV=Yes",
                        "ACCELTAP_CSV=TRUE"};
    for (size_t i = 0; i < COUNT_OF(off); i++) {
        assert_true(READ(off[i]) && options.csv == CSV_OFF);
        assert_true(READ(off[i], on[i]) && options.csv == CSV_ON);
        assert_true(READ(on[i], "ACCELTAP_CSV=Auto") && options.csv == CSV_AUTO);
    }
}

static uint64_t size_of(const char *text)
{
    OUT_STRING(entry, 128);
    out_format(&entry, "ACCELTAP_MAX_SIZE=%s", text);
    return READ(out_string(&entry)) ? options.max_size : UINT64_MAX;
}

static void sizes_go_in_powers_of_1024(void **state)
{
    assert_int_equal(size_of("65536"), 64 * KIB);
    assert_int_equal(size_of("64k"), 64 * KIB);
    assert_int_equal(size_of("500M"), 500 * MIB);
    assert_int_equal(size_of("1.5 GiB"), 1536 * MIB);
    assert_int_equal(size_of("2TB"), 2 * MIB * MIB);
    assert_int_equal(size_of("Unlimited"), 0);
}

static void a_size_that_is_tiny_huge_or_malformed_is_refused(void **state)
{
    const char *bad[] = {"0",
                         "65535",
                         "-1G",
                         "G",
                         ".",
                         "1..5G",
                         "1,5G",
                         "1e9",
                         "5X",
                         "8388608T",
                         "18446744073709617152",
                         "9999999999999999999T"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(size_of(bad[i]), UINT64_MAX);
}

static void a_bad_value_keeps_the_default_and_says_what_is_accepted(void **state)
{
    assert_false(READ("ACCELTAP_KEEP=middle", "ACCELTAP_OUTPUT=%z", "ACCELTAP_LOG=info"));
    assert_contains(complaint, "ACCELTAP_KEEP cannot be 'middle': it accepts first or last; ");
    assert_contains(complaint, "ACCELTAP_OUTPUT cannot be '%z'");
    assert_int_equal(options.keep, KEEP_FIRST);
    assert_string_equal(options.output, "");
    assert_int_equal(options.log, LOG_INFO);
}

static void an_unknown_name_is_answered_with_all_names(void **state)
{
    assert_false(READ("ACCELTAP_LEVE=calls"));
    assert_contains(complaint, "ACCELTAP_LEVE is not an option");
    for (size_t i = 0; i < option_count && option_rows[i].flag; i++)
        assert_contains(complaint, option_rows[i].variable);
}

static void a_complaint_is_safe_on_a_terminal(void **state)
{
    assert_false(READ("ACCELTAP_LOG=\033[2J\n\xff"));
    assert_contains(complaint, "'\\x1b[2J\\x0a?'");
}

static void a_value_that_does_not_fit_is_refused_not_cut(void **state)
{
    OUT_STRING(entry, 256);
    out_text(&entry, "ACCELTAP_RUN_ID=");
    for (size_t i = 1; i < sizeof(options.run_id); i++)
        out_text(&entry, "x");
    assert_true(READ(out_string(&entry)));
    assert_int_equal(strlen(options.run_id), sizeof(options.run_id) - 1);
    out_text(&entry, "x");
    assert_false(READ(out_string(&entry)));
    assert_string_equal(options.run_id, "");
}

static void hooks_are_pairs_of_globs_with_spaces_and_empty_items_ignored(void **state)
{
    assert_true(READ("ACCELTAP_HOOK=,libblas* : cblas_[sd]*,, /opt/my libs/*:MPI_*,"));
    assert_int_equal(options.hook_count, 2);
    assert_string_equal(options.hook_text + options.hooks[0].library, "libblas*");
    assert_string_equal(options.hook_text + options.hooks[0].function, "cblas_[sd]*");
    assert_string_equal(options.hook_text + options.hooks[1].library, "/opt/my libs/*");
    assert_string_equal(options.hook_text + options.hooks[1].function, "MPI_*");
}

static void one_bad_hook_refuses_the_list(void **state)
{
    const char *bad[] = {"MPI_*", ":f", "lib: ", "lib:ns::f", "lib[:f", "lib:f[a,b]", "lib:f\ng"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        OUT_STRING(entry, 128);
        out_format(&entry, "ACCELTAP_HOOK=libm:cos,%s", bad[i]);
        assert_false(READ(out_string(&entry)));
        assert_int_equal(options.hook_count, 0);
        assert_contains(complaint, "LIBRARY:FUNCTION");
    }
}

static bool read_hooks(const char *start, const char *piece, size_t pieces)
{
    OUT_STRING(entry, 8192);
    out_format(&entry, "ACCELTAP_HOOK=%s", start);
    while (pieces--)
        out_text(&entry, piece);
    return READ(out_string(&entry));
}

static void hooks_beyond_the_stated_limits_are_refused_not_cut(void **state)
{
    assert_true(read_hooks("", "a:b,", 64) && options.hook_count == 64);
    assert_false(read_hooks("", "a:b,", 65));
    assert_true(read_hooks("a:", "b", 3998));
    assert_int_equal(strlen(options.hook_text + options.hooks[0].function), 3998);
    assert_false(read_hooks("a:", "b", sizeof(options.hook_text) - 2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(empty_values_and_other_variables_leave_the_defaults),
        cmocka_unit_test(keywords_ignore_case_and_spaces),
        cmocka_unit_test(a_level_may_be_a_number),
        cmocka_unit_test(a_switch_has_four_spellings),
        cmocka_unit_test(sizes_go_in_powers_of_1024),
        cmocka_unit_test(a_size_that_is_tiny_huge_or_malformed_is_refused),
        cmocka_unit_test(a_bad_value_keeps_the_default_and_says_what_is_accepted),
        cmocka_unit_test(an_unknown_name_is_answered_with_all_names),
        cmocka_unit_test(a_complaint_is_safe_on_a_terminal),
        cmocka_unit_test(a_value_that_does_not_fit_is_refused_not_cut),
        cmocka_unit_test(hooks_are_pairs_of_globs_with_spaces_and_empty_items_ignored),
        cmocka_unit_test(one_bad_hook_refuses_the_list),
        cmocka_unit_test(hooks_beyond_the_stated_limits_are_refused_not_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
