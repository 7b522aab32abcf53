/* A simulated device, with a clock of its own that drifts, against the times that it really had. */
#include "hooks/timing/device_clock.h"

#include "buffer/clock.h"
#include "tests/unit/support.h"

/* Ticks are nanoseconds here, as they are where the kernel does not trust the counter. */
struct world {
    uint64_t seed;
    int64_t drift_ppm;
    uint64_t origin;
    uint64_t now;
    uint64_t device_free; /* when the device has done all that it was given */
    struct device_clock clock;
    struct bound last;
    uint64_t worst_error;
    uint64_t overlaps;
};

static struct world world_create(int64_t drift_ppm)
{
    clock_start = clock_pair_now();
    clock_start.ticks = clock_start.monotonic_ns -= 1000000;
    uint64_t now = clock_now();
    return (struct world){.seed = random_seed(), .drift_ppm = drift_ppm, .origin = now, .now = now};
}

static uint64_t on_device(const struct world *world, uint64_t ticks)
{
    int64_t age = (int64_t)(ticks - world->origin);
    return 77777777777 + (uint64_t)(age + age * world->drift_ppm / 1000000);
}

/* Queues up to 16 kernels, waits for them, and collects. The device tells when it got each, or not.
 */
static void play_round(struct world *world, uint64_t longest_ns, bool tells_queueing)
{
    struct {
        uint64_t call, start, end;
    } work[16];
    size_t count = 1 + random_below(&world->seed, COUNT_OF(work));
    for (size_t i = 0; i < count; i++) {
        work[i].call = world->now += 2000 + random_below(&world->seed, 500);
        work[i].start = GREATER(world->now + 3000, world->device_free);
        work[i].end = world->device_free =
            work[i].start + 1000 + random_below(&world->seed, longest_ns);
    }
    world->now = GREATER(world->now + 2000, world->device_free) + 4000;
    device_clock_after(&world->clock, on_device(world, work[0].start), work[0].call);
    device_clock_before(&world->clock, on_device(world, world->device_free), world->now);
    for (size_t i = 0; i < count; i++) {
        if (tells_queueing) {
            device_clock_after(&world->clock, on_device(world, work[i].call + 500), work[i].call);
            device_clock_before(&world->clock, on_device(world, work[i].call + 500),
                                work[i].call + 1500);
        }
        uint64_t last_end = world->last.ticks;
        struct span span = {.call_start = work[i].call};
        device_clock_place(&world->clock, &span, on_device(world, work[i].start),
                           on_device(world, work[i].end), world->now, &world->last);
        assert_true(span.start >= work[i].call);
        world->overlaps += span.start < last_end;
        assert_true(span.start + span.duration <= world->now);
        uint64_t duration = work[i].end - work[i].start;
        assert_near(span.duration, duration, duration / 100);
        world->worst_error = GREATER(world->worst_error, GREATER(span.start, work[i].start) -
                                                             LESSER(span.start, work[i].start));
    }
}

static void drift_is_followed_in_either_direction(void **state)
{
    static const int64_t drifts[] = {0, 50, -50, 500, -500};
    for (size_t i = 0; i < 4 * COUNT_OF(drifts); i++) {
        struct world world = world_create(drifts[i / 4]);
        uint64_t longest_ns = i & 1 ? 50000000 : 100000;
        for (int round = 0; round < 2000; round++) {
            if (round == 200)
                world.worst_error = 0;
            play_round(&world, longest_ns, i & 2);
        }
        /* Uncorrected, 50 parts in a million would be 20 us after a single long round. */
        assert_in_range(world.worst_error, 0, 8000);
        assert_int_equal(world.overlaps, 0);
    }
}

static void a_clock_that_jumps_or_lies_keeps_spans_within_their_bounds(void **state)
{
    struct world world = world_create(0);
    for (int i = 0; i < 100000; i++) {
        uint64_t start_ns = random_wide(&world.seed, 62);
        uint64_t deadline = (world.now += 1000) + random_below(&world.seed, 100000);
        struct span span = {.call_start = world.now};
        device_clock_place(&world.clock, &span, start_ns, start_ns + random_wide(&world.seed, 50),
                           deadline, &world.last);
        assert_in_range(span.start, world.now, deadline);
        assert_in_range(span.duration, 0, deadline - span.start);
    }
}

static void what_ended_before_a_waited_event_ends_before_that_wait(void **state)
{
    struct world world = world_create(0);
    uint64_t start_ns = on_device(&world, world.now);
    struct span span = {.call_start = world.now};
    device_clock_after(&world.clock, start_ns - 5000, world.now);
    device_clock_waited(&world.clock, start_ns + 2000, world.now + 3000);
    device_clock_place(&world.clock, &span, start_ns, start_ns + 1000, world.now + 90000,
                       &world.last);
    assert_int_equal(span.duration, 1000);
    assert_in_range(span.start, world.now, world.now + 2000);
}

static void a_span_that_a_deadline_leaves_no_room_is_shortened(void **state)
{
    struct world world = world_create(0);
    struct span first = {.call_start = world.now};
    struct span second = first;
    device_clock_place(&world.clock, &first, 10000, 60000, world.now + 90000, &world.last);
    device_clock_place(&world.clock, &second, start_in_order(&world.last, 59000, 110000), 110000,
                       world.now + 90000, &world.last);
    assert_int_equal(second.start, first.start + first.duration);
    assert_near(second.duration, 40000, 1000);
}

/* The host was held up for 300 us between the first event and its call. */
static void time_before_a_call_is_not_taken_from_the_next_span(void **state)
{
    struct world world = world_create(0);
    struct span first = {.call_start = world.now + 300000};
    struct span second = first;
    device_clock_after(&world.clock, 0, world.now);
    device_clock_before(&world.clock, 400000, world.now + 405000);
    device_clock_place_around(&world.clock, &first, 0, 350000, world.now + 405000, &world.last);
    device_clock_place_around(&world.clock, &second, 350000, 400000, world.now + 405000,
                              &world.last);
    assert_near(first.duration, 55000, 1000);
    assert_near(second.duration, 50000, 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(drift_is_followed_in_either_direction),
        cmocka_unit_test(a_clock_that_jumps_or_lies_keeps_spans_within_their_bounds),
        cmocka_unit_test(what_ended_before_a_waited_event_ends_before_that_wait),
        cmocka_unit_test(a_span_that_a_deadline_leaves_no_room_is_shortened),
        cmocka_unit_test(time_before_a_call_is_not_taken_from_the_next_span),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
