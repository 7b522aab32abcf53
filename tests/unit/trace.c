/* Writes random calls through rings, the writer and the seal, and checks what is read back. */
#include <math.h>

#include "dump/results/results.h"
#include "tests/recording.h"
#include "tests/unit/rings.h"

enum { OUTER_CALLS = 5000, MOST_CALLS = 10 * RECORDING_RINGS * OUTER_CALLS };

/* What is known of one function, from the calls as they were made or from their rows. */
struct account {
    uint64_t calls, timed, errors, bytes, total, self;
    uint64_t durations[MOST_CALLS];
};

static struct recording recording;
static struct account made[CALL_END]; /* in ticks */
static struct account read_back[CALL_END];
static uint64_t seed;

static void account_add(struct account *account, const struct call *call, uint64_t duration,
                        uint64_t nested)
{
    account->calls++;
    if (call_is(call, FLAG_UNFINISHED))
        return;
    account->errors += call_is(call, FLAG_FAILED);
    account->bytes += call_is(call, FLAG_FAILED) ? 0 : call_get(call, FIELD_BYTES, 0);
    account->total += duration;
    account->self += duration - nested;
    account->durations[account->timed++] = duration;
}

/* Returns the call's duration. */
static uint64_t make_call(struct ring_writer *writer, unsigned level, uint64_t start)
{
    uint32_t function = 1 + (uint32_t)random_below(&seed, CALL_END - 1);
    struct open_call *open = enter(writer->ring, level, function, start);
    if (function == CALL_COPY)
        call_set(&open->call, FIELD_BYTES, random_wide(&seed, 40));
    if (random_below(&seed, 10) == 0)
        call_flag(&open->call, FLAG_FAILED);
    uint64_t before = random_below(&seed, 3);
    uint64_t nested = 0;
    while (level < 3 && random_below(&seed, 4) == 0)
        nested += make_call(writer, level + 1, start + before + nested);
    /* Above 100 ns, where the rounding of a duration is small beside 2%. */
    uint64_t duration = before + nested + 300 + random_wide(&seed, 20);
    account_add(&made[function], &open->call, duration, nested);
    if (ring_close(writer->ring, open, duration) >= RING_FULL || random_below(&seed, 2000) == 0)
        ring_spill(writer);
    return duration;
}

/* Each thread ends inside a call. */
static void record(enum level level)
{
    seed = random_seed();
    memset(made, 0, sizeof(made));
    recording_start(&recording, level);
    for (size_t i = 0; i < RECORDING_RINGS; i++) {
        struct ring_writer *writer = &recording.rings[i].writer;
        uint64_t now = RECORDING_ORIGIN;
        for (int n = 0; n < OUTER_CALLS; n++)
            now += make_call(writer, 0, now);
        enter(writer->ring, 0, CALL_WAIT, now);
        made[CALL_WAIT].calls++;
    }
}

static void read_rows(const struct trace *trace)
{
    memset(read_back, 0, sizeof(read_back));
    uint64_t last_start = 0;
    uint64_t next_depth[RECORDING_RINGS + 1] = {0};
    struct rows rows;
    struct trace_set set = trace_set_of(trace, 1, NULL);
    rows_open(&rows, &set, RECORD_KIND_CALL);
    struct row unpacked;
    const struct row *row = &unpacked;
    for (struct stored_row stored; rows_next(&rows, &stored); last_start = row->start_ns) {
        row_unpack(&unpacked, &stored);
        const struct call *call = &row->call;
        assert_true(row->start_ns >= last_start);
        assert_in_range(row->tid, 1, RECORDING_RINGS);
        assert_in_range(call->function, 1, CALL_END - 1);
        assert_true(call_get(call, FIELD_DEPTH, 0) <= next_depth[row->tid]);
        next_depth[row->tid] = call_get(call, FIELD_DEPTH, 0) + 1;
        account_add(&read_back[call->function], call, row->duration_ns,
                    clock_to_ns(trace->scale, call_get(call, FIELD_NESTED, 0)));
    }
    assert_int_equal(rows_close(&rows), 0);
}

/* `unit` is how many of the account's units make a nanosecond. */
static void assert_agrees(const struct total *total, const struct cell *stddev,
                          struct account *account, uint64_t unit)
{
    assert_int_equal(total->calls, account->calls);
    assert_int_equal(total->errors, account->errors);
    assert_int_equal(total->bytes, account->bytes);
    assert_near(total->total_ns, account->total / unit, account->timed);
    assert_near(total->self_ns, account->self / unit, account->timed);

    uint64_t *durations = account->durations;
    qsort(durations, account->timed, sizeof(*durations), by_value);
    assert_int_equal(total->min_ns, (durations[0] + unit / 2) / unit);
    assert_int_equal(total->max_ns, (durations[account->timed - 1] + unit / 2) / unit);
    for (unsigned percent = 1; percent <= 100; percent++) {
        uint64_t exact = (nearest_rank(durations, account->timed, percent) + unit / 2) / unit;
        assert_near(total_percentile(total, percent).number, exact, exact / 50);
    }
    double mean = (double)account->total / (double)account->timed;
    double squares = 0;
    for (size_t i = 0; i < account->timed; i++)
        squares += pow((double)durations[i] - mean, 2);
    assert_near(stddev->number,
                (uint64_t)lround(sqrt(squares / (double)account->timed) / (double)unit), 1);
}

static struct cell cell_named(const struct table *table, size_t row, const char *name)
{
    size_t column = 0;
    while (strcmp(table->columns[column].name, name) != 0)
        assert_true(++column < table->column_count);
    return table_row(table, row)[column];
}

static void assert_reads_back(bool with_live_files)
{
    static const char *const names[] = {"", "plain", "launch", "copy", "wait", NULL};
    bool has_rows = recording.process.level == LEVEL_CALLS;
    OUT_STRING(why, MESSAGE_SIZE);
    struct trace trace;
    struct totals totals;
    struct table table;
    assert_int_equal(trace_peek(&trace, recording.folder.path, &why), 0);
    assert_int_equal(trace_load(&trace, with_live_files, &why), 0);
    assert_int_equal(trace.rows, has_rows ? trace.calls : 0);
    assert_int_equal(trace.damaged_bytes, 0);
    assert_int_equal(trace.threads, RECORDING_RINGS);
    assert_int_equal(VECTOR_COUNT(trace.open, struct thread_call), RECORDING_RINGS);
    read_rows(&trace);
    assert_int_equal(totals_merge(&totals, &trace, 1), 0);
    assert_int_equal(totals_table(&totals, &table), 0);
    assert_int_equal(table_row_count(&table), CALL_END - 1);
    for (size_t i = 0; i < CALL_END - 1; i++) {
        const struct total *total = &VECTOR_ITEMS(totals.items, struct total)[i];
        int function = word_index(names, total->name, strlen(total->name));
        struct cell stddev = cell_named(&table, i, "stddev_ns");
        assert_true(function > 0);
        assert_true(i == 0 || total[-1].total_ns >= total->total_ns);
        assert_agrees(total, &stddev, &made[function], RECORDING_TICKS_PER_NS);
        if (has_rows)
            assert_agrees(total, &stddev, &read_back[function], 1);
    }
    vector_free(&table.cells);
    totals_free(&totals);
    trace_free(&trace);
}

static void totals_agree_with_the_rows_and_the_calls_made(void **state)
{
    record(LEVEL_CALLS);
    recording_seal(&recording);
    assert_reads_back(false);
}

static void totals_need_no_rows(void **state)
{
    record(LEVEL_TOTALS);
    recording_seal(&recording);
    assert_reads_back(false);
}

static void an_unsealed_trace_is_whole_with_its_live_files(void **state)
{
    record(LEVEL_CALLS);
    assert_reads_back(true);
}

static void sealing_twice_is_harmless(void **state)
{
    record(LEVEL_CALLS);
    recording_seal(&recording);
    recording_seal(&recording);
    assert_reads_back(false);
    assert_reads_back(true);
}

static void a_spill_that_was_written_but_not_committed_counts_once(void **state)
{
    record(LEVEL_CALLS);
    struct ring_writer *writer = &recording.rings[0].writer;
    struct snapshot snapshot = snapshot_of(writer->ring);
    writer->sink(writer, snapshot.sequence, snapshot.records);
    snapshot_free(&snapshot);
    assert_reads_back(true);
}

static void calls_spilled_after_the_seal_count_once(void **state)
{
    record(LEVEL_CALLS);
    recording_seal(&recording);
    struct ring_writer *writer = &recording.rings[0].writer;
    uint64_t now = ring_innermost(writer->ring)->call.start + 1;
    for (int i = 0; i < 100; i++)
        now += make_call(writer, 1, now);
    ring_spill(writer);
    assert_reads_back(false);
}

static int clean_up(void **state)
{
    recording_free(&recording);
    return 0;
}

#define TRACE_TEST(test) cmocka_unit_test_teardown(test, clean_up)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRACE_TEST(totals_agree_with_the_rows_and_the_calls_made),
        TRACE_TEST(totals_need_no_rows),
        TRACE_TEST(an_unsealed_trace_is_whole_with_its_live_files),
        TRACE_TEST(sealing_twice_is_harmless),
        TRACE_TEST(a_spill_that_was_written_but_not_committed_counts_once),
        TRACE_TEST(calls_spilled_after_the_seal_count_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
