/* Tests the process's list of names. */
#include "buffer/names.h"

#include <stdio.h>

#include "tests/unit/support.h"

static const struct name *find(enum name_kind kind, uint32_t id)
{
    struct name_list list = names_list();
    for (const struct name *name; (name = name_list_next(&list));)
        if (name->kind == kind && name->id == id)
            return name;
    fail_msg("no name has id %u", id);
    abort();
}

static uint32_t add_numbered(enum name_kind kind, unsigned number)
{
    char text[32];
    (void)snprintf(text, sizeof(text), "name %u", number);
    return names_add(kind, CATEGORY_OTHER, text);
}

static void a_text_keeps_its_number_as_the_index_grows(void **state)
{
    uint32_t first = add_numbered(NAME_STRING, 0);
    for (int pass = 0; pass < 2; pass++)
        for (unsigned i = 0; i < 5000; i++)
            assert_int_equal(add_numbered(NAME_STRING, i), first + i);
    assert_string_equal(find(NAME_STRING, first + 4999)->text, "name 4999");
}

static void kinds_do_not_share_names(void **state)
{
    uint32_t string = names_add(NAME_STRING, CATEGORY_OTHER, "both");
    uint32_t function = names_add(NAME_FUNCTION, CATEGORY_SYNC, "both");
    assert_string_equal(find(NAME_STRING, string)->text, "both");
    assert_int_equal(find(NAME_FUNCTION, function)->category, CATEGORY_SYNC);
}

static void a_long_text_is_cut(void **state)
{
    static char text[NAME_MAX_LENGTH + 100];
    memset(text, 'x', sizeof(text) - 1);
    uint32_t id = names_add(NAME_STRING, CATEGORY_OTHER, text);
    assert_int_equal(strlen(find(NAME_STRING, id)->text), NAME_MAX_LENGTH);
    assert_int_equal(names_add(NAME_STRING, CATEGORY_OTHER, text), id);
}

static void a_text_is_found_at_every_size_of_the_index(void **state)
{
    uint32_t first = add_numbered(NAME_MODULE, 0);
    for (unsigned i = 1; i < 20000; i++) {
        assert_int_equal(add_numbered(NAME_MODULE, i), first + i);
        assert_int_equal(add_numbered(NAME_MODULE, i / 3), first + i / 3);
    }
}

static void a_list_can_be_taken_up_anywhere_and_copied_into_one_piece(void **state)
{
    const struct name *early = names_keep(NAME_LABEL, CATEGORY_OTHER, "early");
    for (unsigned i = 0; i < 50000; i++) {
        size_t before = names_list().size;
        uint32_t id = add_numbered(NAME_LABEL, i);
        struct name_list rest = name_list_skip(names_list(), before);
        assert_int_equal(name_list_next(&rest)->id, id);
        assert_int_equal(rest.size, 0);
    }
    assert_ptr_equal(names_find(NAME_LABEL, "early"), early);
    assert_true(names_hold(early) && names_hold(names_find(NAME_LABEL, "name 49999")));

    struct name_list list = names_list();
    char *bytes = test_malloc(list.size);
    name_list_copy(list, bytes);
    struct name_list copy = {bytes, list.size};
    for (const struct name *name; (name = name_list_next(&list));)
        assert_memory_equal(name_list_next(&copy), name, name_size(name->length));
    assert_int_equal(list.size + copy.size, 0);
    test_free(bytes);
}

static void past_the_limit_only_known_texts_have_a_number(void **state)
{
    for (unsigned i = 1; i < UNSEEN_LIMIT; i++)
        assert_int_equal(add_numbered(NAME_UNSEEN, i), i);
    assert_int_equal(add_numbered(NAME_UNSEEN, UNSEEN_LIMIT), 0);
    assert_int_equal(add_numbered(NAME_UNSEEN, 1), 1);
}

static void a_list_ends_at_damage(void **state)
{
    _Alignas(struct name) char bytes[sizeof(struct name) + 4] = {1, 0, 0,   0,   3,  0,
                                                                 0, 0, 'a', 'b', 'c'};
    assert_non_null(name_list_next(&(struct name_list){bytes, sizeof(bytes)}));
    for (size_t size = 0; size < sizeof(bytes); size++)
        assert_null(name_list_next(&(struct name_list){bytes, size}));
    bytes[sizeof(bytes) - 1] = 'd';
    assert_null(name_list_next(&(struct name_list){bytes, sizeof(bytes)}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_text_keeps_its_number_as_the_index_grows),
        cmocka_unit_test(kinds_do_not_share_names),
        cmocka_unit_test(a_long_text_is_cut),
        cmocka_unit_test(a_text_is_found_at_every_size_of_the_index),
        cmocka_unit_test(a_list_can_be_taken_up_anywhere_and_copied_into_one_piece),
        cmocka_unit_test(past_the_limit_only_known_texts_have_a_number),
        cmocka_unit_test(a_list_ends_at_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
