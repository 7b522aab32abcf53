/* Tests that a set finds its items by their keys alone, and keeps them in place and in order. */
#include "tests/unit/support.h"
#include "tools/base/containers.h"

static void items_start_zeroed_and_stay_in_place_and_in_order(void **state)
{
    enum { ITEMS = 10000 };
    struct set set = {0};
    for (uint64_t i = 0; i < ITEMS; i++) {
        assert_null(set_find(&set, &i, sizeof(i)));
        uint64_t *item = set_at(&set, &i, sizeof(i), 2 * sizeof(i));
        assert_true(item[0] == i && item[1] == 0);
        item[1] = ~i;
    }
    for (uint64_t i = 0; i < ITEMS; i++) {
        uint64_t *item = set_at(&set, &i, sizeof(i), 2 * sizeof(i));
        assert_true(item[1] == ~i);
        assert_ptr_equal(item, VECTOR_ITEMS(set.items, void *)[i]);
        assert_ptr_equal(item, set_find(&set, &i, sizeof(i)));
    }
    assert_int_equal(VECTOR_COUNT(set.items, void *), ITEMS);
    set_free(&set);
}

static void equal_texts_have_one_address(void **state)
{
    struct set set = {0};
    char text[] = "ab";
    const char *kept = set_text(&set, text);
    text[1] = '\0';
    assert_string_equal(set_text(&set, text), "a");
    assert_ptr_equal(set_text(&set, "ab"), kept);
    assert_string_equal(kept, "ab");
    set_free(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_start_zeroed_and_stay_in_place_and_in_order),
        cmocka_unit_test(equal_texts_have_one_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
