/* Chooses the clock and relates it to the system's. */
#include "buffer/clock.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

bool clock_uses_counter;
struct clock_pair clock_start;

static uint64_t system_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t clock_monotonic_ns(void)
{
    return system_ns(CLOCK_MONOTONIC);
}

uint64_t clock_unix_ns(void)
{
    return system_ns(CLOCK_REALTIME);
}

/* The tightest of a few tries, so that an interrupt between the reads does not skew the pair. */
struct clock_pair clock_origin(void)
{
    struct clock_pair best = {0};
    uint64_t best_width = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        uint64_t before = clock_counter();
        uint64_t monotonic_ns = clock_monotonic_ns();
        uint64_t unix_ns = clock_unix_ns();
        uint64_t width = clock_counter() - before;
        if (width < best_width) {
            best_width = width;
            best = (struct clock_pair){before + width / 4, monotonic_ns, unix_ns};
        }
    }
    return best;
}

struct clock_pair clock_pair_now(void)
{
    struct clock_pair pair = clock_origin();
    if (!clock_uses_counter)
        pair.ticks = pair.monotonic_ns;
    return pair;
}

/* A constant rate does not mean that the cores agree: only the kernel has checked that. */
static bool kernel_trusts_counter(void)
{
    char source[32] = "";
    int fd = open("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                  O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, source, sizeof(source) - 1);
    close(fd);
    return size > 0 && (strcmp(source, "tsc\n") == 0 || strcmp(source, "arch_sys_counter\n") == 0);
}

void clock_choose(struct clock_pair *origin)
{
    clock_uses_counter = kernel_trusts_counter();
    if (!clock_uses_counter)
        origin->ticks = origin->monotonic_ns;
    clock_start = *origin;
}

uint64_t clock_floor_ticks(void)
{
    enum { PAIRS = 32 };
    uint64_t best = UINT64_MAX;
    for (int round = 0; round < 3; round++) {
        uint64_t start = clock_now();
        uint64_t end = start;
        for (int i = 0; i < 2 * PAIRS; i++)
            end = clock_now();
        best = LESSER(best, end - start);
    }
    return best / PAIRS;
}

struct clock_scale clock_scale_between(struct clock_pair first, struct clock_pair last)
{
    if (last.ticks <= first.ticks || last.monotonic_ns <= first.monotonic_ns)
        return (struct clock_scale){(uint64_t)1 << CLOCK_SCALE_BITS};
    uint128 elapsed = (uint128)(last.monotonic_ns - first.monotonic_ns) << CLOCK_SCALE_BITS;
    return (struct clock_scale){(uint64_t)(elapsed / (last.ticks - first.ticks))};
}
