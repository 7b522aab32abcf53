/* Tests that a spill moves each call into the totals once, wherever it is interrupted. */
#include "tests/unit/rings.h"

enum { FUNCTIONS = 3 };

static struct progress {
    struct ring *ring;
    uint64_t calls;
    uint64_t ticks;
    uint64_t spilled;
    uint64_t looks;
} made;

static void make_call(uint64_t duration)
{
    uint32_t function = 1 + (uint32_t)(made.calls % FUNCTIONS);
    ring_close(made.ring, enter(made.ring, 1, function, ++made.calls), duration);
    made.ticks += duration;
}

static void assert_each_call_counts_once(void)
{
    struct snapshot snapshot = snapshot_of(made.ring);
    uint64_t calls = 0;
    uint64_t ticks = 0;
    for (uint32_t function = 1; function <= FUNCTIONS; function++) {
        calls += sum_of(&snapshot.totals, function, SUM_TIMED);
        ticks += sum_of(&snapshot.totals, function, SUM_TICKS);
    }
    assert_int_equal(snapshot.position, made.calls);
    assert_int_equal(calls, made.calls);
    assert_int_equal(bucketed(&snapshot.totals), made.calls);
    assert_int_equal(ticks, made.ticks);
    snapshot_free(&snapshot);
    made.looks++;
}

static void look_from_sink(struct ring_writer *writer, uint64_t sequence, struct records records)
{
    assert_int_equal(sequence, made.spilled);
    made.spilled += count_calls(records);
    assert_each_call_counts_once();
}

static bool look_from_fold(struct tally *tally, size_t size)
{
    assert_each_call_counts_once();
    return true;
}

static void a_snapshot_within_a_spill_counts_each_call_once(void **state)
{
    enum { SPILLS = 6 };
    struct ring_writer *writer = *state;
    uint64_t seed = random_seed();
    made = (struct progress){.ring = writer->ring};
    writer->sink = look_from_sink;
    writer->tally.provide = look_from_fold;
    for (unsigned spill = 1; spill <= SPILLS; spill++) {
        /* Ever longer calls need new cells in the middle of changes to old ones. */
        uint64_t looks = made.looks;
        for (int i = 1; i <= 600; i++) {
            make_call(random_wide(&seed, 5 * spill));
            if (spill % 2 && i % 250 == 0) {
                ring_fold_ahead(writer);
                assert_each_call_counts_once();
            }
        }
        ring_spill(writer);
        assert_true(made.looks > looks + 1);
        assert_each_call_counts_once();
    }
    assert_int_equal(made.spilled, made.calls);
}

static void open_and_recent_calls_outlast_a_spill(void **state)
{
    struct ring_writer *writer = *state;
    made = (struct progress){.ring = writer->ring};
    enter(writer->ring, 0, 9, 0);
    for (int i = 0; i < 500; i++)
        make_call(1);
    ring_spill(writer);
    make_call(1);
    struct snapshot snapshot = snapshot_of(writer->ring);
    assert_int_equal(snapshot.sequence, 500);
    assert_int_equal(call_at(snapshot.open, 0).function, 9);
    for (size_t i = 0; i < SNAPSHOT_RECENT_CALLS; i++)
        assert_int_equal(call_at(snapshot.recent, i).start, 502 - SNAPSHOT_RECENT_CALLS + i);
    snapshot_free(&snapshot);
}

/* Three levels, with two calls inside each. Odd functions have work. */
static void nest(struct ring *ring, unsigned level, bool is_quick)
{
    uint32_t function = 1 + level;
    struct open_call *open = is_quick && level ? ring_prepare_nested(ring, FRAME(level), function)
                                               : ring_prepare(ring, FRAME(level), function);
    if (function % 2)
        call_set(&open->call, FIELD_BYTES, function);
    ring_open(ring, open, level);
    for (int i = 0; level < 2 && i < 2; i++)
        nest(ring, level + 1, is_quick);
    if (is_quick)
        ring_close_nested(ring, open, ring_state(ring), 100 >> 2 * level);
    else
        ring_close(ring, open, 100 >> 2 * level);
}

static void the_quick_way_for_nested_calls_writes_the_same_records(void **state)
{
    struct ring *ring = ((struct ring_writer *)*state)->ring;
    uint64_t before = ring_state(ring);
    nest(ring, 0, false);
    uint64_t words = ring_state(ring) - before;
    nest(ring, 0, true);
    assert_int_equal(ring_state(ring), before + 2 * words);
    assert_memory_equal(ring->words + before, ring->words + before + words, words * sizeof(words));

    struct open_call *outer = enter(ring, 1, 1, 0);
    assert_null(ring_prepare_nested(ring, FRAME(1), 2));
    call_flag(&outer->call, FLAG_HIDDEN);
    assert_null(ring_prepare_nested(ring, FRAME(2), 2));
}

static void giving_up_on_a_full_ring_spills_first(void **state)
{
    struct ring_writer *writer = *state;
    made = (struct progress){.ring = writer->ring};
    while (state_words(ring_state(writer->ring)) < RING_FULL - 2)
        make_call(1);
    for (unsigned level = 0; level < RING_OPEN_CALLS; level++)
        enter(writer->ring, level, 9, made.calls + level);
    ring_give_up(writer, true);
    struct snapshot snapshot = snapshot_of(writer->ring);
    assert_true(snapshot.sequence >= made.calls);
    assert_int_equal(snapshot.position, made.calls + RING_OPEN_CALLS);
    assert_int_equal(sum_of(&snapshot.totals, 9, SUM_UNFINISHED), RING_OPEN_CALLS);
    assert_int_equal(snapshot.open.count, 0);
    snapshot_free(&snapshot);
}

static void sums_stay_exact_when_the_buckets_run_out(void **state)
{
    enum { ROUNDS = 8 };
    struct ring_writer *writer = *state;
    for (unsigned round = 0; round < ROUNDS; round++) {
        for (uint32_t function = 1; function < FUNCTION_LIMIT; function++)
            ring_close(writer->ring, enter(writer->ring, 0, function, 1), 256U << round);
        ring_spill(writer);
    }
    struct snapshot snapshot = snapshot_of(writer->ring);
    assert_true(bucketed(&snapshot.totals) < snapshot.position);
    for (uint32_t function = 1; function < FUNCTION_LIMIT; function++) {
        assert_int_equal(sum_of(&snapshot.totals, function, SUM_TIMED), ROUNDS);
        assert_int_equal(sum_of(&snapshot.totals, function, SUM_TICKS), 256 * 255);
    }
    snapshot_free(&snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RING_TEST(a_snapshot_within_a_spill_counts_each_call_once),
        RING_TEST(open_and_recent_calls_outlast_a_spill),
        RING_TEST(the_quick_way_for_nested_calls_writes_the_same_records),
        RING_TEST(giving_up_on_a_full_ring_spills_first),
        RING_TEST(sums_stay_exact_when_the_buckets_run_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
