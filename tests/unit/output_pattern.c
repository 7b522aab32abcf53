/* Tests the placeholders of the OUTPUT option. */
#include "preload/options/output_pattern.h"

#include <errno.h>
#include <limits.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "tests/unit/environment.h"

static void assert_folder(const char *pattern, char *const *environment, const char *expected)
{
    OUT_STRING(anchored, PATH_MAX);
    OUT_STRING(path, PATH_MAX);
    assert_true(output_pattern_is_valid(pattern));
    assert_int_equal(output_pattern_anchor(&anchored, pattern, environment), 0);
    output_pattern_expand(&path, out_string(&anchored), environment);
    assert_string_equal(out_string(&path), expected);
}

static void each_placeholder_is_expanded(void **state)
{
    struct utsname system;
    assert_int_equal(uname(&system), 0);
    OUT_STRING(expected, PATH_MAX);
    out_format(&expected, "/%d/%s/3/%%p/%%h", getpid(), system.nodename);
    assert_folder("/%p/%h/%r/%q{JOB}/%%h", ENVIRONMENT("JOBS=no", "JOB=%p", "RANK=3"),
                  out_string(&expected));
}

static void a_missing_value_still_names_a_folder(void **state)
{
    assert_folder("/%r/%q{A}/%q{B}", ENVIRONMENT("B="), "/0/unset/unset");
}

static void a_malformed_placeholder_is_refused(void **state)
{
    const char *bad[] = {"%", "a%", "%z", "%q", "%q{", "%q{}", "%q{A", "%%%"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(output_pattern_is_valid(bad[i]));
}

static void a_tilde_is_home_taken_literally(void **state)
{
    assert_folder("~/out", ENVIRONMENT("HOME=/100%p"), "/100%p/out");
    assert_folder("~", ENVIRONMENT("HOME=/home/a"), "/home/a");
}

static void a_relative_pattern_is_in_the_working_directory(void **state)
{
    assert_int_equal(chdir("/dev"), 0);
    assert_folder("", NULL, "/dev");
    assert_folder("~out", ENVIRONMENT("HOME=/home/a"), "/dev/~out");
}

static void a_path_that_does_not_fit_is_an_error(void **state)
{
    OUT_STRING(anchored, 8);
    assert_int_equal(output_pattern_anchor(&anchored, "/a/long/path", NULL), -ENAMETOOLONG);
}

static void a_glob_is_wild_only_at_placeholders(void **state)
{
    OUT_STRING(varying, 64);
    assert_true(output_pattern_glob(&varying, "/a*/%h-%q{X}"));
    assert_string_equal(out_string(&varying), "/a\\*/*-*");
    OUT_STRING(fixed, 64);
    assert_false(output_pattern_glob(&fixed, "/[1]?%%"));
    assert_string_equal(out_string(&fixed), "/\\[1]\\?%");
}

static void the_rank_comes_from_the_innermost_launcher_with_a_number(void **state)
{
    assert_int_equal(launcher_rank(ENVIRONMENT("SLURM_PROCID=1", "RANK=12")), 12);
    assert_int_equal(launcher_rank(ENVIRONMENT("RANK=high", "PMI_RANK=0")), 0);
    assert_int_equal(launcher_rank(ENVIRONMENT("RANK=-1")), UINT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_placeholder_is_expanded),
        cmocka_unit_test(a_missing_value_still_names_a_folder),
        cmocka_unit_test(a_malformed_placeholder_is_refused),
        cmocka_unit_test(a_tilde_is_home_taken_literally),
        cmocka_unit_test(a_relative_pattern_is_in_the_working_directory),
        cmocka_unit_test(a_path_that_does_not_fit_is_an_error),
        cmocka_unit_test(a_glob_is_wild_only_at_placeholders),
        cmocka_unit_test(the_rank_comes_from_the_innermost_launcher_with_a_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
