/* Timers, and the windows that are left after any number of starts and stops. */
#include "buffer/switches.h"

#include "tests/unit/support.h"

static struct switches switches;

static int reset(void **state)
{
    switches = (struct switches){0};
    return 0;
}

static void turn_at(uint64_t now_ns, bool is_on)
{
    switches_lock(&switches, now_ns);
    switches_turn(&switches, is_on);
    switches_unlock(&switches, now_ns);
}

static void look_at(uint64_t now_ns)
{
    switches_lock(&switches, now_ns);
    switches_unlock(&switches, now_ns);
}

static void many_windows_are_joined_and_their_time_stays_exact(void **state)
{
    uint64_t seed = random_seed();
    uint64_t now_ns = 1;
    uint64_t on_ns = 0;
    for (int i = 0; i < 10 * WINDOW_LIMIT; i++) {
        turn_at(now_ns += 1 + random_below(&seed, 1000), true);
        uint64_t length = 1 + random_below(&seed, 1000);
        turn_at(now_ns += length, false);
        on_ns += length;
    }
    assert_in_range(switches.window_count, WINDOW_LIMIT / 2, WINDOW_LIMIT);
    for (size_t i = 0; i < switches.window_count; i++) {
        assert_true(!i || switches.windows[i - 1].end_ns < switches.windows[i].start_ns);
        on_ns -= switches.windows[i].on_ns;
    }
    assert_int_equal(on_ns, 0);
    assert_int_equal(switches.windows[switches.window_count - 1].end_ns, now_ns);
}

static void timers_take_effect_at_their_own_time(void **state)
{
    switches.start_at_ns = 100;
    switches.duration_ns = 50;
    look_at(99);
    assert_false(switches.is_on || switches.skip & ALL_CATEGORIES);
    look_at(9999);
    assert_false(switches.is_on || switches.attention & SWITCH_SPECIAL);
    assert_int_equal(switches.skip & ALL_CATEGORIES, ALL_CATEGORIES);
    turn_at(10000, true);
    look_at(20000);
    struct period expected[] = {{100, 150, 50}, {10000, 10050, 50}};
    assert_int_equal(switches.window_count, 2);
    assert_memory_equal(switches.windows, expected, sizeof(expected));
}

static void the_configured_models_are_subscribed_once(void **state)
{
    memcpy(switches.configured.models, "a\0b\0", 5);
    turn_at(1, true);
    turn_at(2, true);
    assert_true(switches.is_on && !switches.anywhere);
    turn_at(3, false);
    assert_false(switches.is_on);
}

static void a_holder_that_was_killed_blocks_nobody(void **state)
{
    switches.lock = 1;
    turn_at(1, true);
    assert_true(switches.is_on && !switches.lock && !(switches.attention & ALL_CATEGORIES));
}

static void any_contents_are_survived(void **state)
{
    uint64_t seed = random_seed();
    for (int round = 0; round < 200; round++) {
        for (size_t i = 0; i < sizeof(switches); i++)
            ((uint8_t *)&switches)[i] = (uint8_t)(random_below(&seed, 4) ? random_next(&seed) : 0);
        switches.lock = 0;
        turn_at(random_next(&seed), round % 2);
        switches_lock(&switches, UINT64_MAX);
        switches_stop(&switches, &(struct interest){0});
        switches_unlock(&switches, UINT64_MAX);
        assert_false(switches.is_on);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(many_windows_are_joined_and_their_time_stays_exact, reset),
        cmocka_unit_test_setup(timers_take_effect_at_their_own_time, reset),
        cmocka_unit_test_setup(the_configured_models_are_subscribed_once, reset),
        cmocka_unit_test_setup(a_holder_that_was_killed_blocks_nobody, reset),
        cmocka_unit_test_setup(any_contents_are_survived, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
