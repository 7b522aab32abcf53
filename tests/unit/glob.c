/* Tests the matching of globs, by example and against the C library's. */
#include "preload/options/glob.h"

#include <fnmatch.h>

#include "tests/unit/support.h"

static void a_glob_covers_the_whole_text(void **state)
{
    assert_true(glob_matches("MPI_Send", "MPI_Send"));
    assert_false(glob_matches("MPI_Send", "MPI_Sendrecv"));
    assert_false(glob_matches("MPI_Send", "PMPI_Send"));
    assert_false(glob_matches("mpi_send", "MPI_Send"));
    assert_false(glob_matches("", "a"));
    assert_false(glob_matches("?", ""));
}

static void a_star_matches_anything_including_slashes_and_nothing(void **state)
{
    assert_true(glob_matches("**", ""));
    assert_true(glob_matches("*/libblas.so*", "/usr/lib/libblas.so.3"));
    assert_true(glob_matches("*gemm*_", "gemgemm_batch__"));
    assert_false(glob_matches("*gemm", "gemm_"));
}

static void a_set_matches_one_character(void **state)
{
    assert_true(glob_matches("cblas_[sd]gemm", "cblas_dgemm"));
    assert_false(glob_matches("cblas_[sd]gemm", "cblas_zgemm"));
    assert_true(glob_matches("[!a-c][^a-c][a-c][a-]", "dzb-"));
    assert_false(glob_matches("[!a-c]", "c"));
    assert_false(glob_matches("[a", "a"));
    assert_false(glob_matches("[a-", "a"));
}

static void random_globs_agree_with_fnmatch(void **state)
{
    const char *const pieces[] = {"a", "b", "c", "*", "*", "?", "[ab]", "[!a]", "[b-c]", "[^a-b]"};
    uint64_t seed = random_seed();
    for (int round = 0; round < 100000; round++) {
        char pattern[64] = {0};
        char text[16] = {0};
        char *end = pattern;
        for (uint64_t left = random_below(&seed, 7); left; left--)
            end = stpcpy(end, pieces[random_below(&seed, COUNT_OF(pieces))]);
        for (uint64_t left = random_below(&seed, 9); left; left--)
            text[left - 1] = (char)('a' + random_below(&seed, 3));
        if (glob_matches(pattern, text) != (fnmatch(pattern, text, 0) == 0))
            fail_msg("'%s' against '%s'", pattern, text);
    }
}

static void a_kernel_is_named_as_tables_show_it(void **state)
{
    const char *name = "void a::(anonymous namespace)::Op::run<b::Mul>(c::Tensor)";
    const char *good[] = {name, "a::*::run", "run", "Op::run", "run<b::Mul>", "r?n", "*Mul*"};
    const char *bad[] = {"", "un", "Mul", "Tensor", "Op", "a"};
    for (size_t i = 0; i < COUNT_OF(good); i++)
        assert_true(glob_names(good[i], name));
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(glob_names(bad[i], name));
    assert_false(glob_names("mm", "aten::mm"));
}

/* A matcher that tried every way to divide the text would never finish. */
static void many_stars_stay_cheap(void **state)
{
    char pattern[202] = {[200] = 'b'};
    char text[4001] = {0};
    for (size_t i = 0; i < 200; i++)
        pattern[i] = i % 2 ? 'a' : '*';
    memset(text, 'a', sizeof(text) - 1);
    assert_false(glob_matches(pattern, text));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_glob_covers_the_whole_text),
        cmocka_unit_test(a_star_matches_anything_including_slashes_and_nothing),
        cmocka_unit_test(a_set_matches_one_character),
        cmocka_unit_test(random_globs_agree_with_fnmatch),
        cmocka_unit_test(a_kernel_is_named_as_tables_show_it),
        cmocka_unit_test(many_stars_stay_cheap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
