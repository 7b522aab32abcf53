/* Tests that records come back from their packed form, and that other bytes are refused. */
#include "dump/format/codec.h"

#include <errno.h>

#include "buffer/span.h"
#include "tests/unit/support.h"

static uint64_t words[CODEC_UNPACKED_MAX];
static uint64_t unpacked[CODEC_UNPACKED_MAX];
static struct records result;

static struct packed assert_round_trip(size_t count)
{
    /* On the heap and no larger than promised, for AddressSanitizer to guard. */
    uint8_t *bytes = malloc(CODEC_PACKED_MAX(count));
    struct packed packed = codec_pack((struct records){words, count}, bytes);
    int error = codec_unpack(bytes, packed.size, unpacked, &result);
    free(bytes);
    assert_int_equal(error, 0);
    assert_true(packed.size <= CODEC_PACKED_MAX(count));
    assert_int_equal(result.count, count);
    assert_memory_equal(result.words, words, count * sizeof(*words));
    return packed;
}

static void random_records_come_back(void **state)
{
    uint64_t seed = random_seed();
    for (size_t limit = 1; limit < RING_FULL; limit += 1 + limit / 8) {
        struct packed expected = {.earliest = UINT64_MAX};
        struct call call = {0};
        size_t count = record_write_thread(words, 0, (uint32_t)random_next(&seed));
        for (; count < limit; expected.calls++) {
            call.start = random_wide(&seed, 64);
            call.function = 1 + random_wide(&seed, 12) % (FUNCTION_LIMIT - 1);
            if (random_below(&seed, 3) == 0)
                call_clear_fields(&call);
            uint64_t fields = random_below(&seed, 2) ? random_wide(&seed, FIELD_END) : 0;
            FIELDS_EACH (field, fields & random_next(&seed) & FIELDS_KNOWN)
                call_set(&call, (enum field)field, random_wide(&seed, 64));
            count += record_write(words + count, &call, random_wide(&seed, 64));
            expected.earliest = LESSER(expected.earliest, call.start);
        }
        struct packed packed = assert_round_trip(count);
        assert_int_equal(packed.calls, expected.calls);
        assert_int_equal(packed.earliest, expected.earliest);
    }
}

/* Runs of spans of one call, as the nodes of a graph are, between others. */
static void the_nodes_of_a_graph_come_back_and_are_small(void **state)
{
    uint64_t seed = random_seed();
    for (int is_wild = 0; is_wild < 2; is_wild++) {
        struct span span = {.work = {0, 77}, .function = 300, .tid = 9, .source = SPAN_TRACED};
        size_t count = 0;
        size_t spans = 0;
        for (struct call call; count < RING_FULL; spans++) {
            span.call_start += random_below(&seed, is_wild ? 4 : 500) == 0;
            span.start += span.duration + random_wide(&seed, is_wild ? 64 : 12);
            span.duration = random_wide(&seed, is_wild ? 50 : 16);
            span.source = SPAN_TRACED | (uint32_t)random_wide(&seed, is_wild ? 31 : 5);
            span_to_call(&span, &call);
            count += record_write(words + count, &call, call.duration);
        }
        struct packed packed = assert_round_trip(count);
        assert_int_equal(packed.calls, spans);
        assert_true(is_wild || packed.size < 7 * spans);
    }
}

static void extreme_values_come_back(void **state)
{
    const uint64_t extremes[] = {0,         1,          (1ULL << 48) - 1, 1ULL << 48,
                                 INT64_MAX, 1ULL << 63, UINT64_MAX};
    const size_t kinds = COUNT_OF(extremes);
    size_t count = 0;
    for (size_t i = 0; i < 2 * kinds * kinds; i++) {
        struct call call = {.start = extremes[i / 2 / kinds], .function = FUNCTION_LIMIT - 1};
        FIELDS_EACH (field, i % 2 ? FIELDS_KNOWN : 0)
            call_set(&call, (enum field)field, extremes[i / 2 % kinds]);
        count += record_write(words + count, &call, extremes[i / 2 % kinds]);
    }
    assert_int_equal(assert_round_trip(count).calls, 2 * kinds * kinds);
}

/* Function 7 at tick 5 for 9 ticks, with FIELD_STATUS 42 and a later release's fields 30, 31. */
static const uint8_t from_later[] = {0x80, 7,    10,   9,    0x89, 0x80, 0x80, 0x80, 0x0c,
                                     0x88, 0x80, 0x80, 0x80, 0x0c, 42,   0xff, 0x01, 3};

static void unknown_fields_are_skipped(void **state)
{
    uint8_t bytes[sizeof(from_later) + 4];
    memcpy(mempcpy(bytes, from_later, sizeof(from_later)), (uint8_t[]){0, 8, 2, 3}, 4);
    assert_int_equal(codec_unpack(bytes, sizeof(bytes), unpacked, &result), 0);
    struct call first = {.start = 5, .function = 7};
    call_set(&first, FIELD_STATUS, 42);
    size_t count = record_write(words, &first, 9);
    count += record_write(words + count, &(struct call){.start = 15, .function = 8}, 3);
    assert_int_equal(result.count, count);
    assert_memory_equal(result.words, words, count * sizeof(*words));
}

static void a_record_cut_anywhere_is_refused(void **state)
{
    struct call call = {.start = UINT32_MAX, .function = FUNCTION_LIMIT - 1};
    FIELDS_EACH (field, FIELDS_KNOWN)
        call_set(&call, (enum field)field, 1000);
    uint8_t bytes[CODEC_PACKED_MAX(RECORD_MAX_WORDS)];
    size_t whole =
        codec_pack((struct records){words, record_write(words, &call, 1000)}, bytes).size;
    assert_int_equal(codec_unpack(bytes, whole, unpacked, &result), 0);
    for (size_t size = 1; size < whole; size++)
        assert_int_equal(codec_unpack(bytes, size, unpacked, &result), -EBADMSG);
}

static void a_function_out_of_range_is_refused(void **state)
{
    const uint8_t too_high[] = {0x10, FUNCTION_LIMIT % 256, FUNCTION_LIMIT / 256, 0, 0};
    const uint8_t mark_without_thread[] = {0, 0, 0, 0};
    assert_int_equal(codec_unpack(too_high, sizeof(too_high), unpacked, &result), -EBADMSG);
    assert_int_equal(codec_unpack(mark_without_thread, 4, unpacked, &result), -EBADMSG);
}

static void more_records_than_a_ring_holds_are_refused(void **state)
{
    static uint8_t bytes[4 * (RING_WORDS / 2 + 1)];
    for (size_t i = 1; i < sizeof(bytes); i += 4)
        bytes[i] = 1;
    assert_int_equal(codec_unpack(bytes, sizeof(bytes) - 4, unpacked, &result), 0);
    assert_int_equal(codec_unpack(bytes, sizeof(bytes), unpacked, &result), -EBADMSG);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_records_come_back),
        cmocka_unit_test(the_nodes_of_a_graph_come_back_and_are_small),
        cmocka_unit_test(extreme_values_come_back),
        cmocka_unit_test(unknown_fields_are_skipped),
        cmocka_unit_test(a_record_cut_anywhere_is_refused),
        cmocka_unit_test(a_function_out_of_range_is_refused),
        cmocka_unit_test(more_records_than_a_ring_holds_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
