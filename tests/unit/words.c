/* Tests keywords and the repair of UTF-8. */
#include "dump/base/words.h"
#include "tests/unit/support.h"

static void assert_repairs(const char *text, const char *expected)
{
    char repaired[32];
    utf8_repair(repaired, text, strlen(text));
    assert_string_equal(repaired, expected);
}

static void the_first_and_last_character_of_each_length_are_kept(void **state)
{
    const char *valid[] = {"\x01\x7f", "\xc2\x80\xdf\xbf", "\xe0\xa0\x80\xef\xbf\xbf",
                           "\xed\x9f\xbf\xee\x80\x80", "\xf0\x90\x80\x80\xf4\x8f\xbf\xbf"};
    for (size_t i = 0; i < COUNT_OF(valid); i++)
        assert_repairs(valid[i], valid[i]);
}

static void overlong_forms_are_replaced(void **state)
{
    assert_repairs("\xc0\x9b", "??");
    assert_repairs("\xe0\x9f\xbf", "???");
    assert_repairs("\xf0\x8f\xbf\xbf", "????");
}

static void surrogates_and_codes_past_unicode_are_replaced(void **state)
{
    assert_repairs("\xed\xa0\x80\xed\xbf\xbf", "??????");
    assert_repairs("\xf4\x90\x80\x80\xff", "?????");
}

static void a_broken_character_does_not_take_the_next_one(void **state)
{
    assert_repairs("\xe2\x82x\x80\xc3\xc3\xa9", "??x??\xc3\xa9");
}

static void a_nul_and_a_cut_character_are_replaced_in_place(void **state)
{
    char text[] = "a\0b\xc3\xa9";
    utf8_repair(text, text, 4);
    assert_string_equal(text, "a?b?");
}

static void a_bad_byte_is_found_anywhere_in_a_long_text(void **state)
{
    for (size_t i = 0; i < 40; i++) {
        char text[21] = "abcdefghijklmnopqrst";
        text[i / 2] = i % 2 ? '\0' : '\xff';
        utf8_repair(text, text, sizeof(text) - 1);
        assert_ptr_equal(strchr(text, '?'), text + i / 2);
    }
}

static void a_keyword_matches_whole_in_any_case(void **state)
{
    assert_int_equal(word_index(keep_words, "FIRST", 5), KEEP_FIRST);
    assert_int_equal(word_index(keep_words, "Lastly", 4), KEEP_LAST);
    assert_int_equal(word_index(keep_words, "lastly", 6), -1);
    assert_int_equal(word_index(keep_words, "las", 3), -1);
    assert_int_equal(word_index(keep_words, "last\0", 5), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_and_last_character_of_each_length_are_kept),
        cmocka_unit_test(overlong_forms_are_replaced),
        cmocka_unit_test(surrogates_and_codes_past_unicode_are_replaced),
        cmocka_unit_test(a_broken_character_does_not_take_the_next_one),
        cmocka_unit_test(a_nul_and_a_cut_character_are_replaced_in_place),
        cmocka_unit_test(a_bad_byte_is_found_anywhere_in_a_long_text),
        cmocka_unit_test(a_keyword_matches_whole_in_any_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
