/* Tests the family map against a plain array. */
#include "hooks/family_map.h"
#include "tests/unit/support.h"

enum { HANDLES = 300, FAMILIES = 12 };

static void it_agrees_with_an_array_and_keeps_nothing_of_what_has_ended(void **state)
{
    static struct handle_value model[HANDLES + 1];
    struct family_map map = {0};
    uint64_t seed = random_seed();
    for (uint64_t step = 1; step <= 20000; step++) {
        uint64_t handle = 1 + random_below(&seed, HANDLES);
        uint64_t family = random_below(&seed, FAMILIES);
        uint64_t action = step % 5000 ? random_below(&seed, 32) : UINT64_MAX;
        if (action < 24) {
            model[handle] = (struct handle_value){step, family};
            family_map_create(&map, handle, model[handle]);
        } else if (action < 31) {
            model[handle] = (struct handle_value){0};
            family_map_forget(&map, handle);
        } else if (action == 31) {
            family_map_end(&map, family);
        } else {
            family_map_end_all(&map);
        }
        size_t related = 0;
        uint32_t families = 0;
        for (uint64_t each = 1; each <= HANDLES; each++) {
            if (model[each].second &&
                (action > 31 || (action == 31 && model[each].second == family)))
                model[each] = (struct handle_value){0};
            assert_int_equal(handle_map_first(&map.members, each), model[each].first);
            related += model[each].second != 0;
            families |= 1U << model[each].second;
        }
        assert_int_equal(map.neighbours.used, related);
        assert_int_equal(map.families.used, __builtin_popcount(families >> 1));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_an_array_and_keeps_nothing_of_what_has_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
