/* How hosts steer the mock CUDA driver, and what its generated functions hand to its core. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Uncovers the old forms, so that each name in a test is a symbol. */
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include <cudaProfiler.h>

#define HANDLE(number) ((void *)(uintptr_t)(number))

/* The next call writes these words through its first two arguments, where they are not 0. */
void mock_gives(uint64_t first, uint64_t second);

/* The next call returns this. */
void mock_fails(CUresult status);

/* From now on the driver answers with this when asked about a handle of this kind. */
enum mock_kind { MOCK_FUNCTION, MOCK_KERNEL };
void mock_names(enum mock_kind kind, const void *handle, const char *name);
void mock_has_current(CUcontext context, CUdevice device);
void mock_has_range(CUdeviceptr base, size_t size);

/* One form of a function. The last has no symbol. */
struct mock_form {
    const char *symbol;
    const char *name;
    int since;
    bool is_per_thread;
    void (*function)(void);
};

extern const struct mock_form mock_forms[] __attribute__((visibility("hidden")));

struct mock_argument {
    const void *value;
    size_t size;
};

/*
 * With MOCK_LOG=names each call prints its symbol. With MOCK_LOG=arguments it also prints every
 * byte of its arguments, does nothing else, and fails.
 */
CUresult mock_call(const char *symbol, const struct mock_argument *arguments);

/* A function that no table has: it returns the sum of its arguments, each times its position. */
int cuNewerThanTable(long, long, long, long, long, long, long, long, long, long, long, long);
