/* Tests the sort against the C library's. */
#include "dump/base/sort.h"
#include "tests/unit/support.h"

static int by_key_then_value(const void *one, const void *other)
{
    const struct pair *a = one;
    const struct pair *b = other;
    return a->key != b->key ? by_value(&a->key, &b->key) : by_value(&a->value, &b->value);
}

static void assert_sorts_stably(uint64_t (*key)(uint64_t *seed, size_t place))
{
    static struct pair expected[3000];
    uint64_t seed = random_seed();
    for (size_t count = 1; count < COUNT_OF(expected); count += 1 + count / 8) {
        struct vector pairs = {0};
        for (size_t i = 0; i < count; i++) {
            expected[i] = (struct pair){key(&seed, i), i};
            assert_int_equal(pairs_add(&pairs, expected[i].key, i), 0);
        }
        qsort(expected, count, sizeof(*expected), by_key_then_value);
        assert_int_equal(pairs_sort_vector(&pairs), 0);
        assert_memory_equal(pairs.data, expected, count * sizeof(*expected));
        vector_free(&pairs);
    }
}

static uint64_t any_key(uint64_t *seed, size_t place)
{
    return random_wide(seed, 64);
}

static uint64_t nearly_rising_key(uint64_t *seed, size_t place)
{
    return place + random_below(seed, 5);
}

static uint64_t falling_key(uint64_t *seed, size_t place)
{
    return UINT64_MAX - place / 3;
}

static void it_sorts_random_keys(void **state)
{
    assert_sorts_stably(any_key);
}

static void it_sorts_keys_that_are_nearly_in_order(void **state)
{
    assert_sorts_stably(nearly_rising_key);
}

static void it_sorts_falling_keys(void **state)
{
    assert_sorts_stably(falling_key);
}

static void it_accepts_an_empty_vector(void **state)
{
    assert_int_equal(pairs_sort_vector(&(struct vector){0}), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_sorts_random_keys),
        cmocka_unit_test(it_sorts_keys_that_are_nearly_in_order),
        cmocka_unit_test(it_sorts_falling_keys),
        cmocka_unit_test(it_accepts_an_empty_vector),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
