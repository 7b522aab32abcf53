/* Tests the names of kernels as people are shown them. */
#include "tools/base/short_names.h"

#include "tests/unit/support.h"
#include "tools/base/symbol.h"

static void assert_shown(const char *name, size_t limit, const char *expected)
{
    OUT_STRING(text, 1024);
    out_symbol(&text, name, limit);
    assert_string_equal(out_string(&text), expected);
}

static struct table table_of(const char *const *names, size_t count)
{
    static const struct column column = {"name", UNIT_TEXT};
    struct table table = {.columns = &column, .column_count = 1};
    for (size_t i = 0; i < count; i++)
        assert_int_equal(table_add(&table, (struct cell[]){cell_symbol(names[i])}), 0);
    return table;
}

static void assert_told_apart(const char *one, const char *other, size_t limit,
                              const char *expected_one, const char *expected_other)
{
    struct table table = table_of((const char *[]){one, other, one}, 3);
    struct set names = short_names_of(&table, limit);
    assert_string_equal(short_name_in(&names, table_row(&table, 0)), expected_one);
    assert_string_equal(short_name_in(&names, table_row(&table, 1)), expected_other);
    assert_string_equal(short_name_in(&names, table_row(&table, 2)), expected_one);
    short_names_free(&names);
    vector_free(&table.cells);
}

static void the_result_namespaces_and_parameters_go(void **state)
{
    assert_shown("void a::(anonymous namespace)::k<float, 4>(float*, int)", 60, "k<float, 4>");
    assert_shown("std::enable_if<true, void>::type a::k<int>(int)", 60, "k<int>");
    assert_shown("void mul_mat_q<(ggml_type)8, 64, false>(int)", 60, "mul_mat_q<8, 64, false>");
    assert_shown("a::Solver::solve(int) const", 60, "Solver::solve");
    assert_shown("a::Solver<int>::operator()(int)", 60, "Solver<int>::operator()");
    assert_shown("operator new(unsigned long)", 60, "operator new");
    assert_shown("std::operator<<(std::ostream&, int)", 60, "operator<<");
    assert_shown("void a::k<b::Functor<unsigned ", 60, "k<Functor<unsigned>>");
}

static void other_names_stay_as_they_are(void **state)
{
    const char *names[] = {"",
                           "at::_ops::mm::call",
                           "saxpy",
                           "(unknown)",
                           "a b, c>d",
                           "cudaLaunchKernel (captured)",
                           "cv::blur (a.out+0x12)"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_shown(names[i], 60, names[i]);
    assert_shown("a\033b", 60, "a\\x1bb");
    assert_shown("triton_poi_fused_add_mul_relu_12", 20, "triton_poi_f...lu_12");
}

static void the_functor_goes_last(void **state)
{
    const char *name = "void at::elementwise_kernel<4, at::Wrap<float, at::MulFunctor<float> >, "
                       "at::Offsets<2> >(int)";
    assert_shown(name, 80, "elementwise_kernel<4, Wrap<float, MulFunctor<float>>, Offsets<2>>");
    assert_shown(name, 50, "elementwise_kernel<Wrap<MulFunctor>, Offsets>");
    assert_shown(name, 40, "elementwise_kernel<MulFunctor>");
    assert_shown(name, 26, "elementwise...<MulFunctor>");
    assert_shown("void k<Wrap<gelu<int>(A&)::{lambda()#2}::operator()() const::{lambda(B)#1}> >()",
                 9, "k<gelu>");
}

static void names_that_would_look_alike_show_what_differs(void **state)
{
    assert_told_apart("k(float*)", "k(int*)", 40, "k(float*)", "k(int*)");
    assert_told_apart("a::k(int)", "b::k(int)", 40, "a::k", "b::k");
    assert_told_apart("void kernel<1, 2, 3, 4, 5, AddOp<float> >()",
                      "void kernel<1, 2, 3, 4, 5, AddOp<c10::Half> >()", 24, "kernel<AddOp<float>>",
                      "kernel<AddOp<Half>>");
    assert_told_apart("sm80_xmma_gemm_f32f32_f32_nn_n_tilesize32x32x8_cublas",
                      "sm80_xmma_gemm_f32f32_f32_nt_n_tilesize32x32x8_cublas", 28,
                      "sm80_xmma_gem...nn..._cublas", "sm80_xmma_gem...nt..._cublas");
    assert_told_apart("void k<1>()", "int k<1>()", 40, "k<1> (2)", "k<1> (1)");
}

static void any_texts_fit_and_differ(void **state)
{
    static const char *const pieces[] = {
        "<", ">",     "(",        ")",        ",",           " ",  "::",         "{lambda", "#1}",
        "&", "void ", "operator", "\xc3\xa9", "_long_piece", "\n", "AddFunctor", "k",       "4"};
    uint64_t seed = random_seed();
    for (int round = 0; round < 200; round++) {
        struct set texts = {0};
        for (int i = 0; i < 50; i++) {
            OUT_STRING(text, 512);
            for (uint64_t left = random_below(&seed, 30); left; left--)
                out_text(&text, pieces[random_below(&seed, COUNT_OF(pieces))]);
            set_text(&texts, out_string(&text));
        }
        struct table table = table_of(VECTOR_ITEMS(texts.items, const char *), set_count(&texts));
        size_t limit = 12 + random_below(&seed, 40);
        struct set names = short_names_of(&table, limit);
        struct set shown = {0};
        for (size_t row = 0; row < set_count(&texts); row++) {
            size_t width = 0;
            for (const char *at = set_text(&shown, short_name_in(&names, table_row(&table, row)));
                 *at; at++) {
                width += *at != '\xa9';
                assert_true(*at != '\n' && (*at == '\xc3') == (at[1] == '\xa9'));
            }
            assert_in_range(width, 0, limit);
        }
        assert_int_equal(set_count(&shown), set_count(&texts));
        short_names_free(&names);
        set_free(&shown);
        set_free(&texts);
        vector_free(&table.cells);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_result_namespaces_and_parameters_go),
        cmocka_unit_test(other_names_stay_as_they_are),
        cmocka_unit_test(the_functor_goes_last),
        cmocka_unit_test(names_that_would_look_alike_show_what_differs),
        cmocka_unit_test(any_texts_fit_and_differ),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
