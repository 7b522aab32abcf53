/* Tests how a ring opens, nests, abandons and hands over calls. */
#include <errno.h>

#include "tests/unit/rings.h"

static void an_open_call_becomes_a_record_when_it_returns(void **state)
{
    struct ring *ring = ((struct ring_writer *)*state)->ring;
    struct open_call *open = enter(ring, 0, 7, 1000);
    struct snapshot during = snapshot_of(ring);
    assert_int_equal(during.position, 0);
    assert_int_equal(count_calls(during.open), 1);
    struct call call = call_at(during.open, 0);
    assert_true(call_is(&call, FLAG_UNFINISHED));
    snapshot_free(&during);

    ring_close(ring, open, 25);
    struct snapshot after = snapshot_of(ring);
    assert_int_equal(after.position, 1);
    assert_int_equal(after.open.count, 0);
    call = call_at(after.records, 0);
    assert_int_equal(call.function, 7);
    assert_int_equal(call.start, 1000);
    assert_int_equal(call.duration, 25);
    assert_int_equal(call.field[FIELD_THREAD], OWNER);
    snapshot_free(&after);
}

static void nested_time_goes_to_the_direct_parent(void **state)
{
    struct ring *ring = ((struct ring_writer *)*state)->ring;
    struct open_call *outer = enter(ring, 0, 1, 100);
    struct open_call *middle = enter(ring, 1, 2, 110);
    ring_close(ring, enter(ring, 2, 3, 120), 5);
    assert_ptr_equal(ring_innermost(ring), middle);
    ring_close(ring, middle, 30);
    ring_close(ring, enter(ring, 1, 3, 150), 7);
    ring_close(ring, outer, 100);

    struct snapshot snapshot = snapshot_of(ring);
    const uint64_t depths[] = {2, 1, 1, 0};
    for (size_t i = 0; i < COUNT_OF(depths); i++) {
        struct call call = call_at(snapshot.records, i);
        assert_int_equal(call_get(&call, FIELD_DEPTH, 0), depths[i]);
    }
    assert_int_equal(sum_of(&snapshot.totals, 1, SUM_NESTED), 37);
    assert_int_equal(sum_of(&snapshot.totals, 2, SUM_NESTED), 5);
    assert_int_equal(sum_of(&snapshot.totals, 3, SUM_NESTED), 0);
    snapshot_free(&snapshot);
}

static void a_call_left_by_a_jump_is_no_parent(void **state)
{
    struct ring *ring = ((struct ring_writer *)*state)->ring;
    enter(ring, 1, 1, 100);
    ring_close(ring, enter(ring, 1, 2, 200), 5);
    assert_null(ring_innermost(ring));
    struct snapshot snapshot = snapshot_of(ring);
    struct call later = call_at(snapshot.records, 0);
    struct call left = call_at(snapshot.open, 0);
    assert_false(call_has(&later, FIELD_DEPTH));
    assert_true(call_is(&left, FLAG_ABANDONED));
    snapshot_free(&snapshot);
}

static void an_outer_call_may_return_before_an_inner_one(void **state)
{
    struct ring *ring = ((struct ring_writer *)*state)->ring;
    struct open_call *outer = enter(ring, 0, 1, 100);
    struct open_call *inner = enter(ring, 1, 2, 110);
    ring_close(ring, outer, 50);
    assert_true(call_is(&inner->call, FLAG_ABANDONED));

    /* Also as a kill leaves it, between the record and the striking of the slot. */
    for (uint64_t frame = 0; frame <= FRAME(0); frame += FRAME(0)) {
        outer->frame = frame;
        struct snapshot snapshot = snapshot_of(ring);
        assert_int_equal(snapshot.position, 1);
        assert_int_equal(count_calls(snapshot.open), 1);
        assert_int_equal(call_at(snapshot.open, 0).function, 2);
        snapshot_free(&snapshot);
    }
    outer->frame = 0;
    ring_close(ring, inner, 90);
    struct snapshot snapshot = snapshot_of(ring);
    assert_int_equal(snapshot.position, 2);
    assert_int_equal(snapshot.open.count, 0);
    snapshot_free(&snapshot);
}

static void giving_up_frees_the_slots_of_abandoned_calls_only(void **state)
{
    struct ring_writer *writer = *state;
    struct open_call *outer = enter(writer->ring, 0, 1, 1);
    for (unsigned i = 1; i < RING_OPEN_CALLS; i++)
        enter(writer->ring, 1, 2, 1 + i);
    assert_null(ring_prepare(writer->ring, FRAME(1), 2));

    ring_give_up(writer, false);
    assert_ptr_equal(ring_innermost(writer->ring), outer);
    assert_ptr_equal(ring_prepare(writer->ring, FRAME(1), 2), outer + 1);
    struct snapshot snapshot = snapshot_of(writer->ring);
    assert_int_equal(sum_of(&snapshot.totals, 2, SUM_UNFINISHED), RING_OPEN_CALLS - 1);
    assert_int_equal(sum_of(&snapshot.totals, 2, SUM_TIMED), 0);
    assert_int_equal(count_calls(snapshot.open), 1);
    snapshot_free(&snapshot);
}

static void adoption_leaves_each_call_with_its_own_thread(void **state)
{
    struct ring_writer *writer = *state;
    enter(writer->ring, 0, 1, 100);
    ring_adopt(writer, OWNER + 1, true);
    ring_close(writer->ring, enter(writer->ring, 1, 2, 200), 5);

    struct snapshot snapshot = snapshot_of(writer->ring);
    struct call before = call_at(snapshot.records, 0);
    struct call after = call_at(snapshot.records, 1);
    assert_true(call_is(&before, FLAG_UNFINISHED));
    assert_int_equal(before.field[FIELD_THREAD], OWNER);
    assert_int_equal(after.field[FIELD_THREAD], OWNER + 1);
    assert_false(call_has(&after, FIELD_DEPTH));
    assert_int_equal(snapshot.threads, 2);
    assert_int_equal(count_calls(snapshot.recent), 1);
    snapshot_free(&snapshot);
}

static void a_call_can_be_stolen_once(void **state)
{
    struct ring *ring = ((struct ring_writer *)*state)->ring;
    struct open_call *open = enter(ring, 0, 9, 100);
    struct call call;
    assert_false(ring_steal(open, FRAME(0), 99, &call));
    assert_true(ring_steal(open, FRAME(0), 100, &call));
    assert_int_equal(call.function, 9);
    assert_false(ring_steal(open, FRAME(0), 100, &call));
    assert_null(ring_innermost(ring));
}

static void a_ring_that_makes_no_sense_is_refused(void **state)
{
    struct ring *ring = ((struct ring_writer *)*state)->ring;
    struct snapshot snapshot;
    assert_int_equal(snapshot_take(&snapshot, ring, sizeof(*ring)), -EBADMSG);
    ring_publish(ring, RING_WORDS + 1);
    assert_int_equal(snapshot_take(&snapshot, ring, RING_SIZE), -EBADMSG);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RING_TEST(an_open_call_becomes_a_record_when_it_returns),
        RING_TEST(nested_time_goes_to_the_direct_parent),
        RING_TEST(a_call_left_by_a_jump_is_no_parent),
        RING_TEST(an_outer_call_may_return_before_an_inner_one),
        RING_TEST(giving_up_frees_the_slots_of_abandoned_calls_only),
        RING_TEST(adoption_leaves_each_call_with_its_own_thread),
        RING_TEST(a_call_can_be_stolen_once),
        RING_TEST(a_ring_that_makes_no_sense_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
