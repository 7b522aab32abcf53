/* Takes snapshots of a ring while its owner records and spills, with delays on both sides. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "tests/unit/rings.h"

enum { SNAPSHOTS = 1000, SPILLS = 300, FUNCTION = 5 };

static atomic_bool is_done;
static uint64_t owner_seed;

static void delay_sometimes(uint64_t *seed, uint64_t one_in)
{
    uint64_t draw = random_below(seed, 2 * one_in);
    if (draw == 0)
        sched_yield();
    if (draw == 1)
        usleep(20);
}

static void delay_in_sink(struct ring_writer *writer, uint64_t sequence, struct records records)
{
    delay_sometimes(&owner_seed, 2);
}

static bool delay_in_fold(struct tally *tally, size_t size)
{
    delay_sometimes(&owner_seed, 1);
    return true;
}

static uint64_t duration_of(uint64_t number)
{
    return 1 + number % 1000;
}

/* Call n starts at tick n and moves n bytes if n is odd, so a position implies all the sums. */
static void *own_ring(void *context)
{
    struct ring_writer *writer = context;
    struct ring *ring = writer->ring;
    uint32_t limit = RING_FULL;
    for (uint64_t number = 0; !atomic_load_explicit(&is_done, memory_order_relaxed); number++) {
        struct open_call *open = ring_prepare(ring, FRAME(0), FUNCTION);
        if (number % 2)
            call_set(&open->call, FIELD_BYTES, number);
        uint64_t state = ring_open(ring, open, number);
        delay_sometimes(&owner_seed, 1000);
        uint32_t words =
            number % 3 ? ring_close_simply(ring, ring->open, state, duration_of(number), number % 2)
                       : ring_close(ring, open, duration_of(number));
        if (number % 701 == 0)
            ring_fold_ahead(writer);
        if (words >= limit) {
            ring_note_clock(ring, (struct clock_pair){number, 2 * number, 3 * number});
            ring_spill(writer);
            limit = (uint32_t)random_below(&owner_seed, RING_FULL) >> random_below(&owner_seed, 6);
        }
        delay_sometimes(&owner_seed, 1000);
    }
    return NULL;
}

static void assert_calls(struct records records, uint64_t first, uint64_t end)
{
    struct call call = {0};
    uint64_t tid = 0;
    for (; take_call(&records, &call, &tid); first++) {
        assert_int_equal(call.start, first);
        assert_int_equal(call.duration, call_is(&call, FLAG_UNFINISHED) ? 0 : duration_of(first));
        assert_int_equal(call_get(&call, FIELD_BYTES, 0), first % 2 ? first : 0);
    }
    assert_int_equal(first, end);
}

static void assert_consistent(const struct snapshot *snapshot)
{
    uint64_t calls = snapshot->position;
    uint64_t rest = calls % 1000;
    const struct tally *totals = &snapshot->totals;
    assert_int_equal(sum_of(totals, FUNCTION, SUM_TIMED), calls);
    assert_int_equal(bucketed(totals), calls);
    assert_int_equal(sum_of(totals, FUNCTION, SUM_BYTES), (calls / 2) * (calls / 2));
    assert_int_equal(sum_of(totals, FUNCTION, SUM_TICKS),
                     calls / 1000 * 500500 + rest * (rest + 1) / 2);
    assert_calls(snapshot->records, snapshot->sequence, calls);
    assert_calls(snapshot->open, calls, calls + (snapshot->open.count > 0));
    assert_calls(snapshot->recent, calls - count_calls(snapshot->recent), calls);
    assert_int_equal(snapshot->clock.monotonic_ns, 2 * snapshot->clock.ticks);
    assert_int_equal(snapshot->clock.unix_ns, 3 * snapshot->clock.ticks);
}

static pthread_t owner;

static int start_owner(void **state)
{
    if (ring_setup(state) != 0)
        return -1;
    struct ring_writer *writer = *state;
    writer->sink = delay_in_sink;
    writer->tally.provide = delay_in_fold;
    owner_seed = ~random_seed();
    return pthread_create(&owner, NULL, own_ring, writer);
}

static int stop_owner(void **state)
{
    atomic_store(&is_done, true);
    pthread_join(owner, NULL);
    return ring_teardown(state);
}

static void every_snapshot_of_a_busy_ring_is_one_instant(void **state)
{
    struct ring *ring = ((struct ring_writer *)*state)->ring;
    uint64_t seed = random_seed();
    uint64_t position = 0;
    for (int taken = 0; taken < SNAPSHOTS || state_generation(ring_state(ring)) < SPILLS;) {
        struct snapshot snapshot;
        int error = snapshot_take(&snapshot, ring, RING_SIZE);
        if (error == -EAGAIN)
            continue;
        assert_int_equal(error, 0);
        assert_true(snapshot.position >= position);
        position = snapshot.position;
        assert_consistent(&snapshot);
        snapshot_free(&snapshot);
        taken++;
        delay_sometimes(&seed, 4);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(every_snapshot_of_a_busy_ring_is_one_instant, start_owner,
                                        stop_owner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
