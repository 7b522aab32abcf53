/* Between nanoseconds and the system's own form of time. */
#pragma once

#include <stdint.h>
#include <time.h>

#define SECOND_NS 1000000000U

static inline uint64_t timespec_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_nsec;
}

static inline struct timespec timespec_from_ns(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / SECOND_NS), (long)(ns % SECOND_NS)};
}

static inline uint64_t timing_read_ns(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return timespec_ns(time);
}
