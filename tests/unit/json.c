/* Tests the JSON writer's commas, brackets and white space. */
#include "dump/base/json.h"

#include "tests/unit/support.h"

static void assert_layout(enum json_layout layout, const char *expected)
{
    OUT_STRING(text, 256);
    struct json json = {.out = &text};
    json_object(&json, NULL, layout);
    json_array(&json, "a", layout);
    json_bool(&json, NULL, true);
    json_signed(&json, NULL, -1);
    json_end(&json);
    json_object(&json, "b", layout);
    json_end(&json);
    json_end(&json);
    assert_string_equal(out_string(&text), expected);
}

static void each_layout_sets_members_apart(void **state)
{
    assert_layout(JSON_TIGHT, "{\"a\":[true,-1],\"b\":{}}");
    assert_layout(JSON_SPACED, "{\"a\": [true, -1], \"b\": {}}");
    assert_layout(JSON_LINES, "{\n  \"a\": [\n    true,\n    -1\n  ],\n  \"b\": {}\n}");
}

static void a_number_that_is_not_known_is_null(void **state)
{
    OUT_STRING(text, 64);
    json_numbers(&(struct json){.out = &text}, NULL, (uint64_t[]){0, UINT64_MAX, UINT64_MAX - 1},
                 3);
    assert_string_equal(out_string(&text), "[0,null,18446744073709551614]");
}

static void a_text_cannot_end_its_script(void **state)
{
    OUT_STRING(text, 64);
    json_text(&(struct json){.out = &text}, NULL, "</\"");
    json_text(&(struct json){.out = &text, .is_in_script = true}, NULL, "</\"");
    assert_string_equal(out_string(&text), "\"</\\\"\"\"\\u003c/\\\"\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_layout_sets_members_apart),
        cmocka_unit_test(a_number_that_is_not_known_is_null),
        cmocka_unit_test(a_text_cannot_end_its_script),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
