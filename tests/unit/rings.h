/* A ring in private memory, and ways to drive it and to read its snapshots. */
#pragma once

#include "buffer/pages.h"
#include "buffer/snapshot.h"
#include "tests/unit/support.h"

#define OWNER 100

/* Stacks grow down, so a call at a deeper level has a lower frame. */
#define FRAME(level) (0x100000 - 0x100 * (uint64_t)(level))

static inline void discard(struct ring_writer *writer, uint64_t sequence, struct records records)
{
}

static inline int ring_setup(void **state)
{
    static struct ring_writer writer;
    writer = (struct ring_writer){.ring = pages_map(RING_SIZE), .sink = discard};
    if (!writer.ring || tally_init(&writer.tally, ring_cells(writer.ring), RING_CELLS) != 0)
        return -1;
    ring_adopt(&writer, OWNER, true);
    *state = &writer;
    return 0;
}

static inline int ring_teardown(void **state)
{
    struct ring_writer *writer = *state;
    tally_free(&writer->tally);
    pages_unmap(writer->ring, RING_SIZE);
    return 0;
}

#define RING_TEST(test) cmocka_unit_test_setup_teardown(test, ring_setup, ring_teardown)

static inline struct open_call *enter(struct ring *ring, unsigned level, uint32_t function,
                                      uint64_t start)
{
    struct open_call *open = ring_prepare(ring, FRAME(level), function);
    assert_non_null(open);
    ring_open(ring, open, start);
    return open;
}

static inline struct snapshot snapshot_of(struct ring *ring)
{
    struct snapshot snapshot;
    assert_int_equal(snapshot_take(&snapshot, ring, RING_SIZE), 0);
    return snapshot;
}

static inline uint64_t sum_of(const struct tally *tally, uint32_t function, enum sum sum)
{
    uint16_t cell = tally_row(tally, function)[0];
    return cell ? tally->cells->cell[cell].words[sum] : 0;
}

static inline uint64_t bucketed(const struct tally *tally)
{
    uint64_t calls = 0;
    for (size_t i = 1; i <= tally->cells->last; i++)
        for (size_t word = 0; cell_part(&tally->cells->cell[i]) && word < CELL_WORDS; word++)
            calls += tally->cells->cell[i].words[word];
    return calls;
}

/* Takes the next call off the records, with the thread that made it. False at their end. */
static inline bool take_call(struct records *records, struct call *call, uint64_t *tid)
{
    while (records->count) {
        size_t words = record_read(records->words, call);
        *records = (struct records){records->words + words, records->count - words};
        if (call->function != FUNCTION_THREAD_MARK)
            return true;
        *tid = call_get(call, FIELD_THREAD, 0);
    }
    return false;
}

static inline size_t count_calls(struct records records)
{
    struct call call = {0};
    uint64_t tid = 0;
    size_t count = 0;
    while (take_call(&records, &call, &tid))
        count++;
    return count;
}

/* The call with its thread in FIELD_THREAD. */
static inline struct call call_at(struct records records, size_t index)
{
    struct call call = {0};
    uint64_t tid = 0;
    for (size_t i = 0; i <= index; i++)
        assert_true(take_call(&records, &call, &tid));
    call_set(&call, FIELD_THREAD, tid);
    return call;
}
