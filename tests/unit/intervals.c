/* The union of stretches, against a flag for each instant. */
#include "tools/base/intervals.h"

#include "tests/unit/support.h"

#define INSTANTS 20000

/* Clears the instants that were settled, each of which must be set. */
static void settle(struct intervals *intervals, uint64_t now, bool *is_busy)
{
    intervals_settle(intervals, now);
    const struct pair *last = NULL;
    VECTOR_EACH (const struct pair, stretch, intervals->settled) {
        assert_true(stretch->value <= now && (!last || last->value < stretch->key));
        for (uint64_t at = stretch->key; at < stretch->value; is_busy[at++] = false)
            assert_true(is_busy[at]);
        last = stretch;
    }
}

static void each_instant_is_settled_once(void **state)
{
    static bool is_busy[INSTANTS];
    uint64_t seed = random_seed();
    struct intervals intervals = {0};
    for (uint64_t now = 0; now < INSTANTS - 500; now += random_below(&seed, 20)) {
        if (intervals_are_due(&intervals))
            settle(&intervals, now, is_busy);
        uint64_t start = now + random_below(&seed, 400);
        uint64_t end = start + random_wide(&seed, 5);
        intervals_add(&intervals, start, end);
        memset(is_busy + start, true, end - start);
    }
    settle(&intervals, UINT64_MAX, is_busy);
    assert_null(memchr(is_busy, true, INSTANTS));
    intervals_free(&intervals);
}

static void stretches_that_touch_are_joined_and_none_runs_backwards(void **state)
{
    struct intervals intervals = {0};
    intervals_add(&intervals, 50, 40);
    intervals_add(&intervals, 20, 30);
    intervals_add(&intervals, 10, 20);
    intervals_settle(&intervals, 50);
    const struct pair expected[] = {{10, 30}, {50, 50}};
    assert_int_equal(intervals.settled.size, sizeof(expected));
    assert_memory_equal(intervals.settled.data, expected, sizeof(expected));
    intervals_free(&intervals);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_instant_is_settled_once),
        cmocka_unit_test(stretches_that_touch_are_joined_and_none_runs_backwards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
