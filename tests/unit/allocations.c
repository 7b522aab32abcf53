/* Tests the table of address ranges against a map of every byte, and under readers. */
#include "hooks/allocations.h"
#include "tests/unit/readers.h"

/* There is one table to a process, so each test has addresses of its own. */
#define REGION(number) ((uint64_t)(number) << 40)

static void the_direction_follows_both_ends(void **state)
{
    uint64_t device = REGION(1);
    uint64_t pinned = device + 100;
    uint64_t unknown = device + 200;
    allocations_add(device, 100, true);
    allocations_add(pinned, 100, false);
    assert_int_equal(allocations_direction(device + 99, unknown), DIRECTION_H2D);
    assert_int_equal(allocations_direction(pinned, device), DIRECTION_D2H);
    assert_int_equal(allocations_direction(device, device + 1), DIRECTION_D2D);
    assert_int_equal(allocations_direction(device - 1, pinned), DIRECTION_H2H);
}

static void an_empty_range_replaces_nothing(void **state)
{
    allocations_add(REGION(2), 100, true);
    allocations_add(REGION(2) + 50, 0, false);
    assert_int_equal(allocations_size(REGION(2) + 50), 100);
}

enum { BYTES = 20000, LONGEST = 64 };

static struct owner {
    uint64_t start;
    uint64_t size;
} model[BYTES + LONGEST];

static void model_forget(struct owner owner)
{
    memset(&model[owner.start], 0, owner.size * sizeof(owner));
}

static void it_agrees_with_a_map_of_every_byte(void **state)
{
    uint64_t seed = random_seed();
    for (int step = 0; step < 20000; step++) {
        uint64_t at = random_below(&seed, BYTES);
        assert_int_equal(allocations_size(REGION(3) + at), model[at].size);
        if (random_below(&seed, 3)) {
            uint64_t size = 1 + random_wide(&seed, 6) % LONGEST;
            allocations_add(REGION(3) + at, size, step % 2);
            for (uint64_t i = at; i < at + size; i++) {
                model_forget(model[i]);
                model[i] = (struct owner){at, size};
            }
            continue;
        }
        uint64_t size = model[at].start == at ? model[at].size : 0;
        assert_int_equal(allocations_remove(REGION(3) + at), size);
        model_forget((struct owner){at, size});
    }
    for (uint64_t at = 0; at < COUNT_OF(model); at++)
        assert_int_equal(allocations_size(REGION(3) + at), model[at].size);
}

static void many_ranges_come_and_go_in_any_order(void **state)
{
    enum { COUNT = 1 << 14, STRIDES = 3 };
    static const uint64_t strides[STRIDES] = {1, COUNT - 1, 5021};
    for (size_t round = 0; round < (size_t)STRIDES * STRIDES; round++) {
        for (uint64_t i = 0; i < COUNT; i++) {
            uint64_t slot = i * strides[round / STRIDES] % COUNT;
            allocations_add(REGION(5) + slot * COUNT, slot + 1, true);
        }
        for (uint64_t i = 0; i < COUNT; i++) {
            uint64_t slot = i * strides[round % STRIDES] % COUNT;
            assert_int_equal(allocations_size(REGION(5) + slot * COUNT + slot), slot + 1);
            assert_int_equal(allocations_remove(REGION(5) + slot * COUNT), slot + 1);
            assert_int_equal(allocations_size(REGION(5) + slot * COUNT), 0);
        }
    }
}

enum { SLOTS = 4096, SPACING = 8192, LASTING_EVERY = 16 };

static bool is_right(uint64_t draw)
{
    uint64_t slot = draw % SLOTS;
    uint64_t size = allocations_size(REGION(4) + slot * SPACING);
    return size == slot + 1 || (size == 0 && slot % LASTING_EVERY);
}

static void readers_find_lasting_ranges_while_others_come_and_go(void **state)
{
    uint64_t seed = random_seed();
    for (uint64_t slot = 0; slot < SLOTS; slot += LASTING_EVERY)
        allocations_add(REGION(4) + slot * SPACING, slot + 1, true);
    struct readers readers = {.is_right = is_right};
    readers_start(&readers);
    for (int step = 0; step < 5000; step++) {
        uint64_t slot = random_below(&seed, SLOTS);
        if (slot % LASTING_EVERY && !allocations_remove(REGION(4) + slot * SPACING))
            allocations_add(REGION(4) + slot * SPACING, slot + 1, true);
    }
    assert_int_equal(readers_stop(&readers), 0);
    assert_true(is_right(0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_ranges_come_and_go_in_any_order),
        cmocka_unit_test(the_direction_follows_both_ends),
        cmocka_unit_test(an_empty_range_replaces_nothing),
        cmocka_unit_test(it_agrees_with_a_map_of_every_byte),
        cmocka_unit_test(readers_find_lasting_ranges_while_others_come_and_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
