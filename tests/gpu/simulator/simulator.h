/* What the simulated GPU offers beyond CUDA. */
#pragma once

#include <stdint.h>

enum { MOST_DEVICES = 8 };

/* Each kernel of a module with this image runs for its first argument, a uint64_t of ns. */
#define TIMED_IMAGE "timed kernels"

/* For how long a kernel, copy or fill ran on the device between two times of CLOCK_MONOTONIC. */
uint64_t simulated_busy_ns(int device, uint64_t from, uint64_t to);

/* For the stand-ins: defines a function that has nothing to do, whatever its arguments are. */
#define SUCCEEDS(symbol)                                                                           \
    int succeed_##symbol(void) __asm__(#symbol);                                                   \
    int succeed_##symbol(void)                                                                     \
    {                                                                                              \
        return 0;                                                                                  \
    }
