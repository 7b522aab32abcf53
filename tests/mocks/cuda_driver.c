/* The core of a mock libcuda.so.1 of release 15.0. cuda_driver.py makes the rest from cuda.h. */
/* lint: -I$CUDA/include */
#include "tests/mocks/cuda_driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RELEASE = 15000 };

static uint64_t gifts[2];
static CUresult failure;
static uint64_t named[2];
static const char *names[2];
static uint64_t current_context;
static CUdevice current_device;
static uint64_t range[2];

void mock_gives(uint64_t first, uint64_t second)
{
    gifts[0] = first;
    gifts[1] = second;
}

void mock_fails(CUresult status)
{
    failure = status;
}

void mock_names(enum mock_kind kind, const void *handle, const char *name)
{
    named[kind] = (uintptr_t)handle;
    names[kind] = name;
}

void mock_has_current(CUcontext context, CUdevice device)
{
    current_context = (uintptr_t)context;
    current_device = device;
}

void mock_has_range(CUdeviceptr base, size_t size)
{
    range[0] = base;
    range[1] = size;
}

int cuNewerThanTable(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
                     long k, long l)
{
    return (int)(a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j +
                 11 * k + 12 * l);
}

/* A decoder that took this for the known form would follow its first argument, and crash. */
static int copy_2d_of_14(long number)
{
    return (int)number + 1;
}

static int resolver_of_15(void)
{
    return 15;
}

static const struct mock_form later_forms[] = {
    {"", "cuNewerThanTable", 14000, false, (void (*)(void))cuNewerThanTable},
    {"", "cuMemcpy2D", 14000, false, (void (*)(void))copy_2d_of_14},
    {"", "cuGetProcAddress", 15000, false, (void (*)(void))resolver_of_15},
    {NULL}};

static CUresult resolve(const char *name, uintptr_t *answer, int release, uint64_t flags)
{
    if (!name || !answer || release > RELEASE)
        return CUDA_ERROR_INVALID_VALUE;
    const struct mock_form *newest[2] = {NULL, NULL};
    for (int i = 0; i < 2; i++)
        for (const struct mock_form *form = i ? later_forms : mock_forms; form->symbol; form++)
            if (strcmp(form->name, name) == 0 && form->since <= release)
                newest[form->is_per_thread] = form;
    const struct mock_form *form =
        newest[flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM && newest[true]];
    *answer = gifts[0] ? gifts[0] : form ? (uintptr_t)form->function : 0;
    return CUDA_SUCCESS;
}

static CUresult tell_name(enum mock_kind kind, const uint64_t *words)
{
    printf("asked about %s %#lx\n", kind == MOCK_KERNEL ? "kernel" : "function", words[1]);
    if (!words[0] || words[1] != named[kind])
        return CUDA_ERROR_INVALID_HANDLE;
    *(const char **)words[0] = names[kind];
    return CUDA_SUCCESS;
}

static void give(const uint64_t *words, const uint64_t *values)
{
    for (int i = 0; i < 2; i++)
        if (values[i] && words[i])
            *(uint64_t *)words[i] = values[i];
}

static CUresult act(const char *symbol, const uint64_t *words)
{
    if (strstr(symbol, "cuGetProcAddress")) {
        CUresult status = resolve((char *)words[0], (void *)words[1], (int)words[2], words[3]);
        if (!status && words[4])
            *(int *)words[4] = *(void **)words[1] ? CU_GET_PROC_ADDRESS_SUCCESS
                                                  : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
        return status;
    }
    if (strcmp(symbol, "cuFuncGetName") == 0 || strcmp(symbol, "cuKernelGetName") == 0)
        return tell_name(symbol[2] == 'K' ? MOCK_KERNEL : MOCK_FUNCTION, words);
    if (strcmp(symbol, "cuGetExportTable") == 0)
        return CUDA_ERROR_NOT_SUPPORTED;
    if (words[0] && strcmp(symbol, "cuDriverGetVersion") == 0)
        *(int *)words[0] = RELEASE;
    if (words[0] && strcmp(symbol, "cuDeviceGetCount") == 0)
        *(int *)words[0] = 1;
    if (words[0] && strstr(symbol, "cuCtxGetDevice"))
        *(CUdevice *)words[0] = current_device;
    if (words[0] && strcmp(symbol, "cuCtxGetCurrent") == 0)
        *(uint64_t *)words[0] = current_context;
    if (strcmp(symbol, "cuMemGetAddressRange_v2") == 0) {
        if (words[2] - range[0] >= range[1])
            return CUDA_ERROR_NOT_FOUND;
        give(words, range);
    }
    give(words, gifts);
    return CUDA_SUCCESS;
}

CUresult mock_call(const char *symbol, const struct mock_argument *arguments)
{
    const char *log = getenv("MOCK_LOG");
    if (log && strcmp(log, "arguments") == 0) {
        printf("%s", symbol);
        for (; arguments->size; arguments++)
            for (size_t i = 0; i < arguments->size; i++)
                printf(i ? "%02x" : " %02x", ((const uint8_t *)arguments->value)[i]);
        printf("\n");
        return CUDA_ERROR_UNKNOWN;
    }
    if (log)
        printf("%s\n", symbol);
    uint64_t words[5] = {0};
    for (size_t i = 0; i < 5 && arguments[i].size; i++)
        memcpy(&words[i], arguments[i].value, arguments[i].size < 8 ? arguments[i].size : 8);
    CUresult status = failure ? failure : act(symbol, words);
    mock_fails(CUDA_SUCCESS);
    mock_gives(0, 0);
    return status;
}
