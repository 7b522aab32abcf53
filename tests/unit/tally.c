/* Tests that the totals of some records do not depend on how they are folded. */
#include "tests/unit/rings.h"

enum { CALLS = 100000, FUNCTIONS = 70 };

static uint64_t words[CALLS * RECORD_MAX_WORDS];

static void assert_one_fold_equals_many(size_t count)
{
    struct tally whole;
    struct tally singly;
    assert_int_equal(tally_init(&whole, NULL, RING_CELLS), 0);
    assert_int_equal(tally_init(&singly, NULL, RING_CELLS), 0);
    assert_int_equal(tally_fold(&whole, (struct records){words, count}), CALLS);
    for (size_t at = 0; at < count; at += record_words(words + at))
        tally_fold(&singly, (struct records){words + at, record_words(words + at)});
    assert_int_equal(whole.cells->last, singly.cells->last);
    for (size_t i = 1; i <= whole.cells->last; i++) {
        const struct tally_cell *cell = &whole.cells->cell[i];
        uint16_t other = tally_row(&singly, cell_function(cell))[cell_part(cell)];
        assert_memory_equal(cell->words, singly.cells->cell[other].words, sizeof(cell->words));
    }
    tally_free(&whole);
    tally_free(&singly);
}

static void short_and_long_calls_of_many_functions_fold_alike(void **state)
{
    uint64_t seed = random_seed();
    size_t count = record_write_thread(words, 0, OWNER);
    for (int i = 0; i < CALLS; i++) {
        struct call call = {.function = 1 + random_below(&seed, FUNCTIONS)};
        if (random_below(&seed, 2))
            call_set(&call, i % 2 ? FIELD_BYTES : FIELD_STREAM, random_wide(&seed, 40) - 1);
        if (random_below(&seed, 10) == 0)
            call_flag(&call, i % 2 ? FLAG_FAILED : FLAG_UNFINISHED);
        count += record_write(words + count, &call, random_wide(&seed, 12));
    }
    assert_one_fold_equals_many(count);
}

static void a_long_run_of_equal_calls_overflows_no_count(void **state)
{
    size_t count = 0;
    for (int i = 0; i < CALLS; i++)
        count += record_write(words + count, &(struct call){.function = 1}, 40);
    assert_one_fold_equals_many(count);
}

enum { FEW_CELLS = 100 };

static bool provide_few(struct tally *tally, size_t size)
{
    return size <= TALLY_CELLS_SIZE(FEW_CELLS);
}

static void without_memory_buckets_go_first_and_lost_calls_are_counted(void **state)
{
    struct ring_writer *writer = *state;
    writer->tally.provide = provide_few;
    for (uint32_t function = 1; function <= FEW_CELLS; function++)
        for (int i = 0; i < 3; i++)
            ring_close(writer->ring, enter(writer->ring, 0, function, 1), 1000);
    ring_spill(writer);
    uint64_t counted = 0;
    for (uint32_t function = 1; function <= FEW_CELLS; function++)
        counted += sum_of(&writer->tally, function, SUM_TIMED);
    assert_int_not_equal(writer->tally.error, 0);
    assert_in_range(counted, bucketed(&writer->tally) + 3, 3 * FEW_CELLS - 3);
    assert_int_equal(counted + tally_uncounted(&writer->tally), 3 * FEW_CELLS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_and_long_calls_of_many_functions_fold_alike),
        cmocka_unit_test(a_long_run_of_equal_calls_overflows_no_count),
        RING_TEST(without_memory_buckets_go_first_and_lost_calls_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
