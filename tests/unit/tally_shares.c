/* Tests the sums by device, direction and enclosing function. */
#include "tests/unit/rings.h"

enum { CALLS = 50000, DEVICES = 3, OUTER = 1, INNER = 2 };

static uint64_t share_sum(const struct tally *tally, uint32_t function, struct tally_share share,
                          enum share_sum sum)
{
    for (size_t i = 1; i <= tally->cells->last; i++) {
        const struct tally_cell *cell = &tally->cells->cell[i];
        if (cell_function(cell) == function && cell_part(cell) == share_part(share))
            return cell->words[sum];
    }
    return 0;
}

static void make_room(struct ring_writer *writer, uint32_t words)
{
    if (words >= RING_FULL)
        ring_spill(writer);
}

static void each_call_is_in_the_share_of_its_device_and_direction(void **state)
{
    struct ring_writer *writer = *state;
    uint64_t seed = random_seed();
    uint64_t sums[DEVICES + 1][DIRECTION_COUNT][3] = {{{0}}};
    for (int i = 0; i < CALLS; i++) {
        uint64_t device = random_below(&seed, DEVICES + 1);
        uint64_t direction = 1 + random_below(&seed, DIRECTION_COUNT - 1);
        uint64_t bytes = random_wide(&seed, 30);
        struct call call = {.function = OUTER, .duration = random_wide(&seed, 11)};
        call_set(&call, FIELD_BYTES, bytes);
        call_set(&call, FIELD_DIRECTION, direction);
        if (device)
            call_set(&call, FIELD_DEVICE, device - 1);
        if (i % 7 == 0)
            call_set(&call, i % 2 ? FIELD_STACK : FIELD_NESTED, 1);
        if (i % 11 == 0)
            call_flag(&call, FLAG_FAILED);
        sums[device][direction][SHARE_CALLS]++;
        sums[device][direction][SHARE_TICKS] += call.duration;
        sums[device][direction][SHARE_BYTES] += i % 11 ? bytes : 0;
        make_room(writer, ring_push(writer->ring, &call));
    }
    struct snapshot snapshot = snapshot_of(writer->ring);
    for (uint32_t device = 0; device <= DEVICES; device++)
        for (uint32_t direction = 1; direction < DIRECTION_COUNT; direction++)
            for (enum share_sum sum = 0; sum <= SHARE_BYTES; sum++)
                assert_int_equal(share_sum(&snapshot.totals, OUTER,
                                           (struct tally_share){direction, device, 0}, sum),
                                 sums[device][direction][sum]);
    snapshot_free(&snapshot);
}

static void a_nested_call_finds_its_outer_one_whether_that_is_recorded_or_open(void **state)
{
    struct ring_writer *writer = *state;
    uint64_t seed = random_seed();
    uint64_t now = 1;
    uint64_t inner_calls[2] = {0};
    for (int i = 0; i <= CALLS / 4; i++) {
        uint32_t function = i % 2 ? OUTER : OUTER + 2;
        struct open_call *outer = enter(writer->ring, 0, function, now++);
        for (uint64_t left = 1 + random_below(&seed, 5); left; left--, inner_calls[i % 2]++)
            make_room(writer, ring_close(writer->ring, enter(writer->ring, 1, INNER, now++), 1));
        if (i < CALLS / 4)
            make_room(writer, ring_close(writer->ring, outer, 10));
    }
    struct snapshot snapshot = snapshot_of(writer->ring);
    for (uint32_t i = 0; i < 2; i++)
        assert_int_equal(share_sum(&snapshot.totals, INNER,
                                   (struct tally_share){.outer = i ? OUTER : OUTER + 2},
                                   SHARE_CALLS),
                         inner_calls[i]);
    snapshot_free(&snapshot);
}

static void a_snapshot_that_is_retaken_has_only_what_is_new_until_a_spill(void **state)
{
    struct ring_writer *writer = *state;
    struct snapshot snapshot = {0};
    for (uint64_t calls = 1; calls <= 3; calls++) {
        ring_push(writer->ring, &(struct call){.function = OUTER, .duration = 5});
        if (calls == 3)
            ring_spill(writer);
        assert_int_equal(snapshot_retake(&snapshot, writer->ring, RING_SIZE, snapshot.state), 0);
        assert_int_equal(snapshot.is_addition, calls == 2);
        assert_int_equal(sum_of(&snapshot.totals, OUTER, SUM_TIMED), calls == 3 ? 3 : 1);
    }
    snapshot_free(&snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RING_TEST(each_call_is_in_the_share_of_its_device_and_direction),
        RING_TEST(a_nested_call_finds_its_outer_one_whether_that_is_recorded_or_open),
        RING_TEST(a_snapshot_that_is_retaken_has_only_what_is_new_until_a_spill),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
