/* Device memory and pinned memory. Both are pages of the host, which cost nothing until touched. */
/* lint: -I$CUDA/include */
#include <search.h>
#include <sys/mman.h>

#include "tests/gpu/simulator/driver/driver.h"

struct range {
    uintptr_t start;
    size_t bytes;
    enum place place;
    CUcontext context;
};

static void *ranges;

static int compare(const void *first, const void *second)
{
    const struct range *left = first, *right = second;
    return left->start + left->bytes <= right->start ? -1
                                                     : right->start + right->bytes <= left->start;
}

static struct range *range_of(uintptr_t address)
{
    struct range **found = tfind(&(struct range){.start = address, .bytes = 1}, &ranges, compare);
    return found ? *found : NULL;
}

struct location location_of(const void *address)
{
    const struct range *range = range_of((uintptr_t)address);
    return (struct location){range ? range->place : PAGEABLE,
                             range && range->context ? range->context->device : 0};
}

enum place place_of(const void *address)
{
    return location_of(address).place;
}

static CUresult remember(void *start, size_t bytes, enum place place)
{
    struct range *range = malloc(sizeof(*range));
    *range = (struct range){(uintptr_t)start, bytes, place, context_current()};
    tsearch(range, &ranges, compare);
    return CUDA_SUCCESS;
}

static CUresult map(void **address, size_t bytes, enum place place)
{
    if (!bytes)
        return CUDA_ERROR_INVALID_VALUE;
    *address = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return *address == MAP_FAILED ? CUDA_ERROR_OUT_OF_MEMORY : remember(*address, bytes, place);
}

static CUresult forget(uintptr_t address, bool is_ours)
{
    struct range *range = range_of(address);
    if (!range || range->start != address)
        return CUDA_ERROR_INVALID_VALUE;
    if (is_ours)
        munmap((void *)address, range->bytes);
    tdelete(range, &ranges, compare);
    free(range);
    return CUDA_SUCCESS;
}

static CUresult allocate(void **address, size_t bytes, enum place place)
{
    LOCKED;
    CUresult status = context_current() ? capture_check_unsafe_call() : CUDA_ERROR_INVALID_CONTEXT;
    clock_wait_until(entered + ALLOCATION_CALL_NS);
    return status ? status : map(address, bytes, place);
}

/* Freeing waits for all streams. */
static CUresult release(uintptr_t address, bool is_ours)
{
    LOCKED;
    CUresult status = capture_check_unsafe_call();
    if (status || (status = context_wait(context_current())))
        return status;
    clock_wait_until(clock_now() + ALLOCATION_CALL_NS);
    return forget(address, is_ours);
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes)
{
    return allocate((void **)address, bytes, DEVICE);
}

CUresult cuMemHostAlloc(void **address, size_t bytes, unsigned flags)
{
    return allocate(address, bytes, PINNED);
}

CUresult cuMemAllocHost(void **address, size_t bytes)
{
    return allocate(address, bytes, PINNED);
}

CUresult cuMemHostRegister(void *address, size_t bytes, unsigned flags)
{
    LOCKED;
    return place_of(address) == PAGEABLE ? remember(address, bytes, PINNED)
                                         : CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
}

CUresult cuMemFree(CUdeviceptr address)
{
    return release(address, true);
}

CUresult cuMemFreeHost(void *address)
{
    return release((uintptr_t)address, true);
}

CUresult cuMemHostUnregister(void *address)
{
    return release((uintptr_t)address, false);
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t bytes, CUstream stream)
{
    LOCKED;
    return map((void **)address, bytes, DEVICE);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream)
{
    LOCKED;
    return forget(address, true);
}

CUresult cuMemGetAddressRange(CUdeviceptr *start, size_t *bytes, CUdeviceptr address)
{
    LOCKED;
    const struct range *range = range_of(address);
    if (range && start)
        *start = range->start;
    if (range && bytes)
        *bytes = range->bytes;
    return range ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address)
{
    LOCKED;
    const struct range *range = range_of(address);
    if (!range)
        return CUDA_ERROR_INVALID_VALUE;
    if (attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
        *(unsigned *)value = range->place == DEVICE ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
    else if (attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
        *(int *)value = range->context->device;
    else if (attribute == CU_POINTER_ATTRIBUTE_CONTEXT)
        *(CUcontext *)value = range->context;
    else if (attribute == CU_POINTER_ATTRIBUTE_DEVICE_POINTER)
        *(CUdeviceptr *)value = address;
    else
        return CUDA_ERROR_NOT_SUPPORTED;
    return CUDA_SUCCESS;
}
