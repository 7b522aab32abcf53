/* Whatever the verdicts, and while others add, each operation is collected once and in order. */
#include "hooks/timing/backlog.h"

#include <pthread.h>

#include "tests/unit/support.h"

enum { OPERATIONS = 50000, ADDERS = 2 };

struct judge {
    uint64_t seed;
    bool takes_all;
    uint64_t last_offered[ADDERS];
    uint8_t collected[ADDERS][OPERATIONS + 1];
};

static struct backlog backlog;
static _Atomic int adders_done;

static enum backlog_verdict judge_at_random(const struct pending *pending, void *context)
{
    struct judge *judge = context;
    assert_true(pending->events[0] > judge->last_offered[pending->events[1]]);
    judge->last_offered[pending->events[1]] = pending->events[0];
    uint64_t chance = judge->takes_all ? 99 : random_below(&judge->seed, 100);
    if (chance < 30)
        return chance < 2 ? VERDICT_STOP : VERDICT_SKIP;
    judge->collected[pending->events[1]][pending->events[0]]++;
    return VERDICT_DONE;
}

static void *add_all(void *adder)
{
    for (uint64_t i = 1; i <= OPERATIONS; i++)
        backlog_add(&backlog, &(struct pending){.events = {i, (uintptr_t)adder}});
    adders_done++;
    return NULL;
}

static void each_operation_is_collected_once(void **state)
{
    static struct judge judge;
    judge.seed = random_seed();
    pthread_t adders[ADDERS];
    for (uintptr_t i = 0; i < ADDERS; i++)
        assert_int_equal(pthread_create(&adders[i], NULL, add_all, (void *)i), 0);
    for (int rounds_left = 1000; !judge.takes_all; rounds_left -= adders_done == ADDERS) {
        judge.takes_all = !rounds_left;
        memset(judge.last_offered, 0, sizeof(judge.last_offered));
        backlog_collect(&backlog, 0, judge_at_random, &judge);
    }
    for (size_t i = 0; i < ADDERS; i++) {
        pthread_join(adders[i], NULL);
        for (size_t number = 1; number <= OPERATIONS; number++)
            assert_int_equal(judge.collected[i][number], 1);
    }
    assert_true(backlog_is_empty(&backlog));
    backlog_free(&backlog);
}

static enum backlog_verdict skip_and_count(const struct pending *pending, void *offers)
{
    ++*(size_t *)offers;
    return VERDICT_SKIP;
}

static void work_that_never_finishes_is_bounded_and_is_not_asked_about_at_every_call(void **state)
{
    size_t offers = 0;
    size_t added = 0;
    for (size_t i = 0; i < 2 * BACKLOG_LIMIT; i++) {
        added += backlog_add(&backlog, &(struct pending){0});
        if (backlog_is_due(&backlog, 0))
            backlog_collect(&backlog, 0, skip_and_count, &offers);
    }
    assert_int_equal(added, BACKLOG_LIMIT);
    assert_in_range(offers, 1, 3 * BACKLOG_LIMIT);
    backlog_free(&backlog);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_operation_is_collected_once),
        cmocka_unit_test(work_that_never_finishes_is_bounded_and_is_not_asked_about_at_every_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
