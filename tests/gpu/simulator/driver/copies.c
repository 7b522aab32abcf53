/* Copies and fills, which block as NVIDIA's "API synchronization behavior" says. */
/* lint: -I$CUDA/include */
#include <string.h>

#include "tests/gpu/simulator/driver/driver.h"

/* Moving more would cost the host time that a real device does not take from it. */
enum { MOST_MOVED = 16 << 10 };

/* No kernel reads or writes, so this can happen when the work is submitted. */
void work_move_data(const struct work *work)
{
    if (work->bytes > MOST_MOVED)
        return;
    if (work->kind == COPY)
        memmove(work->to, work->from, work->bytes);
    for (size_t i = 0; work->kind == FILL && i < work->bytes; i++)
        ((uint8_t *)work->to)[i] = (uint8_t)(work->pattern >> i % 4 * 8);
}

struct work copy_work(void *to, const void *from, size_t bytes)
{
    struct work work = {COPY, "HtoH", COPY_NS + bytes / PAGEABLE_DOWNLOAD_RATE, to, from, bytes};
    work.source = location_of(from);
    work.target = location_of(to);
    enum place target = work.target.place, source = work.source.place;
    if (target == DEVICE && source == DEVICE) {
        work.name = "DtoD";
        work.duration = COPY_NS + bytes / DEVICE_RATE;
    } else if (target == DEVICE) {
        bool is_staged = source == PINNED || bytes <= STAGED_BYTES;
        work.name = "HtoD";
        work.duration = UPLOAD_NS + bytes / (is_staged ? PINNED_RATE : PAGEABLE_UPLOAD_RATE);
    } else if (source == DEVICE) {
        work.name = "DtoH";
        work.duration = COPY_NS + bytes / (target == PINNED ? PINNED_RATE : PAGEABLE_DOWNLOAD_RATE);
    }
    return work;
}

struct work fill_work(void *to, uint32_t pattern, size_t bytes)
{
    return (struct work){FILL,  "fill",  COPY_NS + bytes / DEVICE_RATE, to, NULL,
                         bytes, pattern, .target = location_of(to)};
}

static CUresult copy(uintptr_t to, uintptr_t from, size_t bytes, CUstream handle, bool is_async)
{
    LOCKED;
    if (!bytes)
        return CUDA_SUCCESS;
    CUstream stream = stream_of(handle);
    enum place target = place_of((void *)to), source = place_of((void *)from);
    bool is_staged = target == DEVICE && source == PAGEABLE && bytes <= STAGED_BYTES;
    bool blocks = target != DEVICE && source != DEVICE;
    if ((target == DEVICE) != (source == DEVICE) && !is_staged)
        blocks = !is_async || target == PAGEABLE || source == PAGEABLE;

    CUresult status = is_staged && !is_async ? stream_wait(stream) : CUDA_SUCCESS;
    uint64_t call_end = clock_now() + COPY_CALL_NS + (is_staged ? bytes / PAGEABLE_UPLOAD_RATE : 0);
    struct work work = copy_work((void *)to, (void *)from, bytes);
    if (status || (status = stream_submit(stream, &work, call_end)))
        return status;
    return blocks ? stream_wait(stream) : CUDA_SUCCESS;
}

/* Addresses are unified, so the direction in a function's name adds nothing. */
#define COPIES(synchronous, asynchronous, To, From)                                                \
    CUresult synchronous(To to, From from, size_t bytes)                                           \
    {                                                                                              \
        return TRACED(NULL, copy((uintptr_t)to, (uintptr_t)from, bytes, NULL, false));             \
    }                                                                                              \
    CUresult asynchronous(To to, From from, size_t bytes, CUstream stream)                         \
    {                                                                                              \
        return TRACED(NULL, copy((uintptr_t)to, (uintptr_t)from, bytes, stream, true));            \
    }

COPIES(cuMemcpy, cuMemcpyAsync, CUdeviceptr, CUdeviceptr)
COPIES(cuMemcpyHtoD, cuMemcpyHtoDAsync, CUdeviceptr, const void *)
COPIES(cuMemcpyDtoH, cuMemcpyDtoHAsync, void *, CUdeviceptr)
COPIES(cuMemcpyDtoD, cuMemcpyDtoDAsync, CUdeviceptr, CUdeviceptr)

static CUresult fill(CUdeviceptr to, uint32_t pattern, size_t bytes, CUstream handle, bool is_async)
{
    LOCKED;
    if (!bytes)
        return CUDA_SUCCESS;
    CUstream stream = stream_of(handle);
    struct work work = fill_work((void *)to, pattern, bytes);
    CUresult status = stream_submit(stream, &work, entered + COPY_CALL_NS);
    return status || is_async || place_of(work.to) != PINNED ? status : stream_wait(stream);
}

#define FILLS(synchronous, asynchronous, Value, spread)                                            \
    CUresult synchronous(CUdeviceptr to, Value value, size_t count)                                \
    {                                                                                              \
        return TRACED(NULL, fill(to, value * spread, count * sizeof(value), NULL, false));         \
    }                                                                                              \
    CUresult asynchronous(CUdeviceptr to, Value value, size_t count, CUstream stream)              \
    {                                                                                              \
        return TRACED(NULL, fill(to, value * spread, count * sizeof(value), stream, true));        \
    }

FILLS(cuMemsetD8, cuMemsetD8Async, unsigned char, 0x01010101U)
FILLS(cuMemsetD32, cuMemsetD32Async, unsigned, 1U)
