/* Tests the handle map against a plain array, and under readers. */
#include "hooks/handle_map.h"
#include "buffer/lock.h"
#include "tests/unit/readers.h"

static void it_agrees_with_an_array(void **state)
{
    static struct handle_entry model[700];
    struct handle_map map = {0};
    uint64_t seed = random_seed();
    for (size_t i = 0; i < COUNT_OF(model); i++)
        model[i].handle = random_next(&seed) << 16 | (i + 1) << 4;
    for (uint64_t step = 0; step < 100000; step++) {
        struct handle_entry *known = &model[random_below(&seed, COUNT_OF(model))];
        struct handle_value value = {0};
        assert_int_equal(handle_map_get(&map, known->handle, &value), known->references > 0);
        if (known->references)
            assert_memory_equal(&value, &known->value, sizeof(value));
        assert_int_equal(handle_map_first(&map, known->handle),
                         known->references ? known->value.first : 0);
        uint64_t action = random_below(&seed, 4);
        if (action == 0) {
            *known = (struct handle_entry){known->handle, 1, {step, ~step}};
            handle_map_create(&map, known->handle, known->value);
        } else if (action == 1) {
            assert_int_equal(handle_map_retain(&map, known->handle), known->references > 0);
            known->references += known->references > 0;
        } else {
            value = (struct handle_value){0};
            assert_int_equal(handle_map_release(&map, known->handle, &value),
                             known->references == 1);
            if (known->references == 1)
                assert_memory_equal(&value, &known->value, sizeof(value));
            known->references -= known->references > 0;
        }
    }
}

static void the_null_handle_is_never_known(void **state)
{
    struct handle_map map = {0};
    struct handle_value value = {1, 2};
    handle_map_create(&map, 16, value);
    handle_map_create(&map, 0, value);
    assert_false(handle_map_get(&map, 0, &value));
    assert_int_equal(handle_map_first(&map, 0), 0);
    assert_false(handle_map_retain(&map, 0));
    assert_false(handle_map_release(&map, 0, &value));
}

static void a_change_that_a_fork_cut_short_empties_the_map(void **state)
{
    struct handle_map map = {0};
    struct handle_value value = {1, 2};
    handle_map_create(&map, 16, value);
    guard_write_begin(&map.guard);
    assert_false(handle_map_get(&map, 16, &value));
    handle_map_create(&map, 32, value);
    assert_true(handle_map_get(&map, 32, &value));
}

static void a_handler_on_top_of_a_change_does_not_wait_for_it(void **state)
{
    struct handle_map map = {0};
    struct handle_value value = {1, 2};
    handle_map_create(&map, 16, value);
    assert_true(tables_lock());
    guard_write_begin(&map.guard);
    bool found = handle_map_get(&map, 16, &value);
    guard_write_end(&map.guard);
    tables_unlock();
    assert_false(found);
    assert_true(handle_map_get(&map, 16, &value));
}

enum { LASTING = 16, PASSING = 4096 };

static struct handle_map shared;

static bool is_right(uint64_t draw)
{
    uint64_t handle = 1 + draw / 2 % (draw % 2 ? LASTING : LASTING + PASSING);
    if (handle <= LASTING && handle_map_first(&shared, handle) != handle)
        return false;
    struct handle_value value = {0};
    return handle_map_get(&shared, handle, &value) ? value.first - value.second == handle
                                                   : handle > LASTING;
}

static void readers_see_whole_entries_while_it_grows_and_shrinks(void **state)
{
    uint64_t seed = random_seed();
    for (uint64_t handle = 1; handle <= LASTING; handle++)
        handle_map_create(&shared, handle, (struct handle_value){handle, 0});
    struct readers readers = {.is_right = is_right};
    readers_start(&readers);
    for (uint64_t step = 0; step < 50000 || readers_want_more(&readers); step++) {
        uint64_t handle = LASTING + 1 + random_below(&seed, PASSING);
        struct handle_value value;
        if (!handle_map_release(&shared, handle, &value))
            handle_map_create(&shared, handle, (struct handle_value){handle + step, step});
    }
    assert_int_equal(readers_stop(&readers), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_an_array),
        cmocka_unit_test(the_null_handle_is_never_known),
        cmocka_unit_test(a_change_that_a_fork_cut_short_empties_the_map),
        cmocka_unit_test(a_handler_on_top_of_a_change_does_not_wait_for_it),
        cmocka_unit_test(readers_see_whole_entries_while_it_grows_and_shrinks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
