/* Tests that a call's fields keep their values, in the call and in its record. */
#include "buffer/record.h"
#include "tests/unit/support.h"

#define ABSENT 0xabababab

static void assert_fields(const struct call *call, const uint64_t *expected)
{
    uint64_t record[RECORD_MAX_WORDS];
    struct call copy = {0};
    size_t words = record_write(record, call, call->duration);
    assert_int_equal(record_words(record), words);
    assert_int_equal(record_read(record, &copy), words);
    assert_int_equal(copy.duration, call->duration);
    FIELDS_EACH (field, FIELDS_KNOWN) {
        assert_int_equal(call_has(call, (enum field)field), expected[field] != ABSENT);
        assert_int_equal(call_get(call, (enum field)field, ABSENT), expected[field]);
        assert_int_equal(call_get(&copy, (enum field)field, ABSENT), expected[field]);
        assert_int_equal(record_get(record, (enum field)field, ABSENT), expected[field]);
    }
}

static void a_field_holds_its_last_value_of_any_size_and_disturbs_no_other(void **state)
{
    uint64_t seed = random_seed();
    for (int round = 0; round < 1000; round++) {
        struct call call = {.function = 1, .duration = random_wide(&seed, 64)};
        uint64_t expected[FIELD_END];
        for (size_t field = 0; field < FIELD_END; field++)
            expected[field] = ABSENT;
        for (int step = 0; step < 30; step++) {
            assert_fields(&call, expected);
            enum field field = (enum field)(1 + random_below(&seed, FIELD_END - 1));
            uint64_t at_the_edge = place_mask(field) - 1 + random_below(&seed, 3);
            expected[field] = step % 2 ? at_the_edge : random_wide(&seed, 64);
            call_set(&call, field, expected[field]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_field_holds_its_last_value_of_any_size_and_disturbs_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
