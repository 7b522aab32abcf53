/* CMocka, and random numbers that repeat for one TEST_SEED. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "buffer/base.h"

/* Each test starts from the seed, so that one failure can be repeated alone. */
static inline uint64_t random_seed(void)
{
    const char *text = getenv("TEST_SEED");
    return text && *text ? strtoull(text, NULL, 0) : 1;
}

/* SplitMix64. */
static inline uint64_t random_next(uint64_t *seed)
{
    uint64_t mixed = *seed += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    return mixed ^ mixed >> 31;
}

static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    return random_next(seed) % limit;
}

/* Every width up to `bits` is as likely as any other, and its extremes are common. */
static inline uint64_t random_wide(uint64_t *seed, unsigned bits)
{
    uint64_t largest = UINT64_MAX >> (63 - random_below(seed, bits));
    uint64_t kind = random_below(seed, 8);
    return kind == 0 ? largest : kind == 1 ? largest / 2 + 1 : random_next(seed) & largest;
}

static inline void assert_near(uint64_t value, uint64_t expected, uint64_t slack)
{
    assert_in_range(value, expected - LESSER(slack, expected), expected + slack);
}

static inline void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("'%s' is not in '%s'", part, text);
}

static inline int by_value(const void *one, const void *other)
{
    uint64_t a = *(const uint64_t *)one;
    uint64_t b = *(const uint64_t *)other;
    return (a > b) - (a < b);
}

static inline uint64_t nearest_rank(const uint64_t *sorted, size_t count, unsigned percent)
{
    return sorted[(count * percent + 99) / 100 - 1];
}
