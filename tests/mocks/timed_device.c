/* Gives the simulated device a vendor's function names, and lets a host steer it. */
#include "tests/mocks/timed_simulation.h"

#define MOCK(name, parameters, ...)                                                                \
    int name parameters                                                                            \
    {                                                                                              \
        enter(__func__);                                                                           \
        return leave((__VA_ARGS__));                                                               \
    }

/* clang-format off */
MOCK(CONTEXT_WAIT, (void), wait_for_all(current))
MOCK(DEVICE_RESET, (int device), end_context(PICK(&contexts[device], current, &contexts[device])))
MOCK(STREAM_CREATE, (struct stream **stream), *stream = new_stream(), 0)
MOCK(STREAM_DESTROY, (word stream), stream_at(stream)->is_dead = true, 0)
MOCK(STREAM_WAIT, (word stream), wait_for(stream))
MOCK(STREAM_QUERY, (word stream, int *status), answer(stream_at(stream)->free_at, stream_at(stream)->context, status, 0))
MOCK(STREAM_FOLLOW, (word stream, struct event *event), follow(stream_at(stream), event))
MOCK(EVENT_CREATE, (struct event **event, word flags), create_event(event, flags))
MOCK(EVENT_DESTROY, (struct event *event), alive(event)->context = NULL, 0)
MOCK(EVENT_RECORD, (struct event *event, word stream), record(event, stream_at(stream)))
MOCK(EVENT_WAIT, (struct event *event), wait_until(alive(event)->stamp, event->context))
MOCK(EVENT_QUERY, (struct event *event, int *status), query(event, status))
MOCK(EVENT_ELAPSED, (float *ms, struct event *first, struct event *second), elapsed(ms, first, second))
MOCK(CAPTURE_BEGIN, (word stream), begin_capture(stream_at(stream)))
MOCK(CAPTURE_END, (word stream), end_capture(stream_at(stream)))
MOCK(GRAPH_LAUNCH, (word graph, word stream), work(stream, graph))
MOCK(ALLOCATE, (word *address, word size), size >> 40 ? INVALID_VALUE : give_handle(address))
MOCK(ALLOCATE_HOST, (word *address), give_handle(address))
MOCK(PHYSICAL_CREATE, (word *handle), give_handle(handle))
MOCK(FREE, (void), PICK(wait_for_all(current), 0, 0))
MOCK(FREE_HOST, (void), PICK(wait_for_all(current), 0, 0))
MOCK(PHYSICAL_RELEASE, (void), 0)
MOCK(MAP, (void), 0)
MOCK(UNMAP, (void), 0)

#define SHAPE word kernel, uint32_t blocks, word y, word z, word a, word b, word c, word shared
#define EITHER(cuda, hip) PICK(cuda, hip, )

MOCK(KERNEL_FIND, (word a, word b, word c), *(word *)PICK(a, a, c) = 0x100, 0)

#ifndef ASCEND
MOCK(EITHER(cuGraphInstantiateWithFlags, hipGraphInstantiateWithFlags), (word *made, word graph), *made = graph, graph ? 0 : INVALID_VALUE)
MOCK(EITHER(cuGraphUpload, hipGraphUpload), (void), 0)
MOCK(EITHER(cuGraphExecUpdate_v2, hipGraphExecUpdate), (void), 0)
MOCK(EITHER(cuGraphExecDestroy, hipGraphExecDestroy), (void), 0)
MOCK(EITHER(cuProfilerStart, hipProfilerStart), (void), EITHER(0, NOT_SUPPORTED))
MOCK(EITHER(cuProfilerStop, hipProfilerStop), (void), EITHER(0, NOT_SUPPORTED))
MOCK(EITHER(cuLaunchKernel, hipModuleLaunchKernel), (SHAPE, word stream), work(stream, blocks))
MOCK(EITHER(cuLaunchKernelEx, hipDrvLaunchKernelEx), (const word *config), work(config[4], (uint32_t)config[0]))
MOCK(EITHER(cuGraphLaunch_ptsz, hipGraphLaunch_spt), (word graph, word stream), work(stream ? stream : PER_THREAD, graph))
MOCK(EITHER(cuStreamSynchronize_ptsz, hipStreamSynchronize_spt), (word stream), wait_for(stream ? stream : PER_THREAD))
MOCK(EITHER(cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync), (word to, word from, word bytes, word stream), work(stream, bytes))
MOCK(EITHER(cuMemcpyDtoH_v2, hipMemcpyDtoH), (word to, word from, word bytes), copy_and_wait(0, bytes))
MOCK(EITHER(cuMemsetD8Async, hipMemsetD8Async), (word to, word value, word bytes, word stream), work(stream, bytes))
MOCK(EITHER(cuDeviceGetPCIBusId, hipDeviceGetPCIBusId), (char *text, int size, int device), snprintf(text, size, "000%d:C1:0a.3", device) < 0)
MOCK(EITHER(cuDeviceGetUuid_v2, hipDeviceGetUuid), (char *uuid, int device), getenv("MOCK_OLD_UUID") || !memset(uuid, 0xa0 + device, 16))
MOCK(EITHER(cuDeviceGetName, hipDeviceGetName), (char *text, int size, int device), snprintf(text, size, "Mock %d", device) < 0)
#endif

#ifdef HIP
MOCK(hipGetDevice, (int *device), *device = current->device, 0)
MOCK(hipSetDevice, (int device), device < DEVICES ? (current = &contexts[device], 0) : INVALID_VALUE)
MOCK(hipPeekAtLastError, (void), last_error)
MOCK(hipMemcpyWithStream, (word to, word from, word bytes, word kind, word stream), copy_and_wait(stream, bytes))
#if HIP >= 7
MOCK(hipLaunchKernelExC, (void), INVALID_VALUE)
MOCK(hipGetDevicePropertiesR0600, (void), INVALID_VALUE)
#endif
#else
MOCK(CONTEXT_GET, (struct context **context), require(current || PICK(1, 1, 0), "no context"), *context = current, is_started ? 0 : 3)
MOCK(CONTEXT_SET, (struct context *context), current = context, 0)
MOCK(PICK(cuCtxDestroy_v2, , aclrtDestroyContext), (struct context *context), current = current == context ? NULL : current, end_context(context))
#endif

#ifdef CUDA
MOCK(cuDeviceGetCount, (int *count), *count = DEVICES, 0)
MOCK(cuDeviceGetUuid, (char *of_whole_gpu), !memset(of_whole_gpu, 0xee, 16))
MOCK(cuInit, (void), is_started = true, 0)
MOCK(cuCtxCreate_v2, (struct context **context, word flags, word device), *context = new_context(device), 0)
MOCK(cuStreamGetCtx, (word stream, struct context **context), *context = stream_at(stream)->context, 0)
MOCK(cuDevicePrimaryCtxRetain, (struct context **context, int device), references++, *context = &contexts[device], 0)
MOCK(cuDevicePrimaryCtxRelease_v2, (int device), --references ? 0 : end_context(&contexts[device]))
#endif

#ifdef ASCEND
MOCK(aclInit, (void), 0)
MOCK(aclrtSynchronizeDeviceWithTimeout, (void), wait_for_all(current))
MOCK(aclrtResetDeviceResLimit, (void), 0)
MOCK(aclmdlRICaptureTaskUpdateBegin, (word stream), begin_capture(stream_at(stream)))
MOCK(aclmdlRICaptureTaskUpdateEnd, (word stream), end_capture(stream_at(stream)))
MOCK(aclFinalize, (void), end_context(&contexts[0]) | end_context(&contexts[1]))
MOCK(aclrtSetDevice, (int device), device < DEVICES ? (current = &contexts[device], 0) : INVALID_VALUE)
MOCK(aclrtCreateContext, (struct context **context, word device), *context = new_context(device), 0)
MOCK(aclrtPeekAtLastError, (void), last_error)
MOCK(aclrtLaunchKernel, (word kernel, uint32_t blocks, word data, word size, word stream), work(stream, blocks))
MOCK(aclmdlExecuteAsync, (word model, word in, word out, word stream), work(stream, model))
MOCK(aclrtMemcpyAsync, (word to, word room, word from, word bytes, word kind, word stream), work(stream, bytes))
MOCK(aclrtMemcpy, (word to, word room, word from, word bytes), wait_until(device_now() + (int64_t)bytes * 1000, current))
MOCK(aclrtMemsetAsync, (word to, word room, word value, word bytes, word stream), work(stream, bytes))
#endif
/* clang-format on */

int PICK(mock_unused, hipGetLastError, aclrtGetLastError)(void)
{
    enter(__func__);
    return take_error();
}

static void announce(const char *function)
{
    announced = function;
}

static void hold(void)
{
    is_held = true;
}

static void release(void)
{
    pthread_mutex_lock(&mutex);
    int64_t shift = HELD - device_now();
    for (struct stream *stream = streams; stream < streams + stream_count; stream++)
        stream->free_at -= stream->free_at >= HELD ? shift : 0;
    for (struct event *event = events; event < events + event_count; event++)
        event->stamp -= event->stamp >= HELD ? shift : 0;
    is_held = false;
    pthread_mutex_unlock(&mutex);
}

static void settle(void)
{
    pthread_mutex_lock(&mutex);
    is_hosts = true;
    wait_for_all(NULL);
    pthread_mutex_unlock(&mutex);
}

static void crash(void)
{
    current->has_crashed = true;
}

static void reset(void)
{
    end_context(current);
}

static int errors(void)
{
    return PICK(0, last_error * 1000 + last_result, last_error);
}

static int events_made(void)
{
    return event_count;
}

const struct mock mock = {announce, hold, release, settle, crash, reset, errors, events_made};
