/* Time in ticks: the CPU's counter where the kernel trusts it, otherwise nanoseconds. */
#pragma once

#include "buffer/base.h"

/* One instant on all three clocks. Two of them give the length of a tick. */
struct clock_pair {
    uint64_t ticks;
    uint64_t monotonic_ns;
    uint64_t unix_ns;
};

extern HIDDEN bool clock_uses_counter;
extern HIDDEN struct clock_pair clock_start; /* as clock_choose() left it */

uint64_t clock_monotonic_ns(void);
uint64_t clock_unix_ns(void);

ALWAYS_INLINE uint64_t clock_counter(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

ALWAYS_INLINE uint64_t clock_now(void)
{
    return LIKELY(clock_uses_counter) ? clock_counter() : clock_monotonic_ns();
}

/*
 * A tick that no earlier reading has had, so that a call is either before a range's edge or not.
 * Only aarch64's counter is slow enough to need the wait, which is 40 ns at most.
 */
ALWAYS_INLINE uint64_t clock_counter_edge(void)
{
    uint64_t ticks = clock_counter();
#if defined(__aarch64__)
    for (uint64_t first = ticks; ticks == first;)
        ticks = clock_counter();
#endif
    return ticks;
}

ALWAYS_INLINE uint64_t clock_edge(void)
{
    return LIKELY(clock_uses_counter) ? clock_counter_edge() : clock_monotonic_ns();
}

/* The clock may differ by a few ticks between cores. */
ALWAYS_INLINE uint64_t ticks_between(uint64_t start, uint64_t end)
{
    return end - LESSER(start, end);
}

struct clock_pair clock_pair_now(void);

/*
 * Starting a clock has two steps, so that a process that never calls a runtime opens no file:
 * clock_origin() marks time zero, and clock_choose() later decides what a tick is.
 */
struct clock_pair clock_origin(void);
void clock_choose(struct clock_pair *origin);

/* The ticks that two reads of the clock take. */
uint64_t clock_floor_ticks(void);

/* Nanoseconds per tick, in fixed point. */
struct clock_scale {
    uint64_t factor;
};

#define CLOCK_SCALE_BITS 44

struct clock_scale clock_scale_between(struct clock_pair first, struct clock_pair last);

static inline uint64_t clock_to_ns(struct clock_scale scale, uint64_t ticks)
{
    uint128 half = (uint128)1 << (CLOCK_SCALE_BITS - 1);
    return (uint64_t)(((uint128)ticks * scale.factor + half) >> CLOCK_SCALE_BITS);
}
