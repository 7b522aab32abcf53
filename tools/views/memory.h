/* Who held each device's memory at its peak, and at its last failed allocation. */
#pragma once

#include "tools/stream/analysis.h"
#include "tools/symbols/sources.h"

enum memory_moment { AT_PEAK, AT_FAILURE, MEMORY_MOMENTS };

struct holding {
    uint64_t bytes;
    uint64_t allocations;
};

/* One line and library on one device. Texts are from text_keep(). */
struct memory_holder {
    const struct device_memory *memory;
    const char *file;
    uint64_t line;
    const char *caller;
    const char *library;
    struct holding at[MEMORY_MOMENTS];
};

struct device_memory {
    struct host_device identity;
    uint64_t peak_bytes;
    const struct memory_holder *largest; /* at the peak */

    const char *failed_function; /* or null */
    struct source failed_caller;
    uint64_t failed_bytes;
    uint64_t bytes_at_failure;
};

/* Both are in order of their bytes at the peak, largest first. */
struct memory_result {
    struct set devices;
    struct set holders;
};

extern const struct analyzer memory_analyzer;

/* For a device with a failure, as in "cudaMalloc of 2 GiB failed at a.py:3, with 1 GiB held". */
void memory_write_failure(struct out *out, const struct device_memory *memory);
