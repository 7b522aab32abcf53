/*
 * A device whose clock has an offset and drifts by MOCK_PPM. It ends the process when the profiler
 * waits, makes a call during a capture, misuses or leaks an event, or calls at all with
 * MOCK_NO_TIMER.
 */
#include "tests/mocks/timed_device.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define HELD ((int64_t)1 << 61)

enum { CONTEXTS = 8, DEVICES = 2, STREAMS = 2048, EVENTS = 40000, PER_THREAD = 2 };

/* The first of them are the devices' own. */
static struct context {
    int device;
    bool has_crashed;
    int refusals;
} contexts[CONTEXTS] = {{0}, {1}};

/* The first of them are the contexts' default streams. */
static struct stream {
    struct context *context;
    int64_t free_at;
    bool is_dead;
    bool is_captured;
    pthread_t capturer;
} streams[STREAMS];

static struct event {
    struct context *context; /* null once it is dead */
    struct stream *stream;
    int64_t stamp;
    bool is_hosts;
} events[EVENTS];

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int context_count = DEVICES, stream_count = CONTEXTS, event_count, captures, references;
static bool is_held, is_started = !PICK(1, 0, 0);
static pid_t owner;

static _Thread_local struct context *current = PICK(NULL, contexts, NULL);
static _Thread_local struct stream *own_streams[CONTEXTS];
static _Thread_local const char *announced, *running;
static _Thread_local bool is_hosts;
static _Thread_local int last_error, last_result;

static void require(bool condition, const char *fault)
{
    if (condition)
        return;
    (void)fprintf(stderr, "%s: %s\n", running, fault);
    _exit(99);
}

static int64_t device_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t ns = now.tv_sec * 1000000000 + now.tv_nsec;
    const char *drift = getenv("MOCK_PPM");
    return 7777777777777 + ns + ns / 1000 * (drift ? strtol(drift, NULL, 10) : 0) / 1000;
}

static void enter(const char *function)
{
    running = function;
    is_hosts = announced && strcmp(announced, function) == 0;
    announced = is_hosts ? NULL : announced;
    /* Widens the gap between the profiler's look at the captures and its call. */
    if (!is_hosts && getenv("MOCK_YIELDS"))
        sched_yield();
    pthread_mutex_lock(&mutex);
    owner = owner ? owner : getpid();
    require(is_hosts || owner == getpid(), "called in a forked child");
    require(is_hosts || !captures, "called during a capture");
    require(is_hosts || !getenv("MOCK_NO_TIMER") || strstr(function, "DeviceGet"), "called");
}

/* HIP before 7 keeps every result as the last error. The others keep only failures. */
static int leave(int status)
{
    last_result = status;
    if (PICK(0, HIP < 7, 0) || (status && status != NOT_READY))
        last_error = status;
    pthread_mutex_unlock(&mutex);
    return status;
}

#define MOCK(name, parameters, ...)                                                                \
    int name parameters                                                                            \
    {                                                                                              \
        enter(__func__);                                                                           \
        return leave((__VA_ARGS__));                                                               \
    }

static int check(struct context *context)
{
    require(context, "no context");
    require(!context->has_crashed || is_hosts || ++context->refusals < 4, "goes on after a crash");
    return context->has_crashed ? ILLEGAL_ADDRESS : 0;
}

static struct stream *new_stream(void)
{
    require(stream_count < STREAMS, "too many streams");
    streams[stream_count].context = current;
    return &streams[stream_count++];
}

static struct stream *stream_at(word handle)
{
    require(is_hosts || handle != 1 || PICK(1, 0, 0), "the legacy handle");
    if (handle > PER_THREAD) {
        require(!((struct stream *)handle)->is_dead, "a dead stream");
        return (struct stream *)handle;
    }
    require(current, "no context");
    long place = current - contexts;
    streams[place].context = current;
    if (handle == PER_THREAD && !own_streams[place])
        own_streams[place] = new_stream();
    return handle == PER_THREAD ? own_streams[place] : &streams[place];
}

static int64_t advance(struct stream *stream, word microseconds)
{
    int64_t now = is_held ? HELD : device_now();
    stream->free_at =
        (stream->free_at > now ? stream->free_at : now) + (int64_t)microseconds * 1000;
    return stream->free_at;
}

static int work(word handle, word microseconds)
{
    struct stream *stream = stream_at(handle);
    if (microseconds && !stream->is_captured)
        advance(stream, microseconds);
    return microseconds ? check(stream->context) : INVALID_VALUE;
}

/* It spins at the end, so that a wait is a tight bound. */
static int wait_until(int64_t end, struct context *context)
{
    require(is_hosts, "the profiler waits");
    require(end < HELD, "the host waits for held work");
    pthread_mutex_unlock(&mutex);
    for (int64_t left; (left = end - device_now()) > 0;)
        if (left > 400000)
            usleep((useconds_t)(left - 300000) / 1000);
    pthread_mutex_lock(&mutex);
    return context ? check(context) : 0;
}

static int wait_for_all(struct context *context)
{
    int64_t end = 0;
    for (struct stream *stream = streams; stream < streams + stream_count; stream++)
        if ((!context || stream->context == context) && stream->free_at > end)
            end = stream->free_at;
    return wait_until(end, context);
}

static int wait_for(word handle)
{
    return wait_until(stream_at(handle)->free_at, stream_at(handle)->context);
}

static int copy_and_wait(word handle, word bytes)
{
    int status = work(handle, bytes);
    return status ? status : wait_for(handle);
}

static int answer(int64_t end, struct context *context, int *status, int done)
{
    bool is_done = end <= device_now();
    if (PICK(0, 0, 1))
        *status = is_done ? done : !done;
    int fault = check(context);
    return fault ? fault : is_done || PICK(0, 0, 1) ? 0 : NOT_READY;
}

static struct event *alive(struct event *event)
{
    require(event >= events && event < events + event_count && event->context, "a dead event");
    require(is_hosts || !event->is_hosts, "the host's event");
    require(current || PICK(0, 1, 0), "no context");
    return event;
}

static int create_event(struct event **event, word flags)
{
    require(event_count < EVENTS, "too many events");
    require(is_hosts || (uint32_t)flags == PICK(0, 0, 8), "an event without a time");
    if (check(current))
        return ILLEGAL_ADDRESS;
    if (getenv("MOCK_NO_EVENTS"))
        return OUT_OF_MEMORY;
    *event = &events[event_count++];
    **event = (struct event){current, .is_hosts = is_hosts};
    return 0;
}

static int record(struct event *event, struct stream *stream)
{
    require(alive(event)->context == stream->context, "an event of another context");
    event->stream = stream;
    event->stamp = advance(stream, 0);
    return check(stream->context);
}

static int elapsed(float *milliseconds, struct event *first, struct event *second)
{
    require(alive(first)->context == alive(second)->context, "events of two contexts");
    require(first->stamp && second->stamp, "an event that was never recorded");
    bool have_passed = first->stamp <= device_now() && second->stamp <= device_now();
    require(have_passed || PICK(1, 1, 0), "an event that has not passed");
    *milliseconds = (float)((double)(second->stamp - first->stamp) / 1e6);
    return check(first->context) ? ILLEGAL_ADDRESS : have_passed ? 0 : NOT_READY;
}

static int query(struct event *event, int *status)
{
    require(PICK(1, 0, 1) || !alive(event)->stream->is_dead, "reads a dead stream");
    return answer(alive(event)->stamp, event->context, status, 1);
}

static int follow(struct stream *stream, const struct event *event)
{
    stream->free_at = stream->free_at > event->stamp ? stream->free_at : event->stamp;
    return 0;
}

static int end_context(struct context *context)
{
    for (struct event *event = events; event < events + event_count; event++) {
        if (event->context != context)
            continue;
        require(event->is_hosts || context->has_crashed, "an event was leaked");
        event->context = NULL;
    }
    *context = (struct context){.device = context->device};
    return 0;
}

static int begin_capture(struct stream *stream)
{
    if (stream->is_captured)
        return INVALID_VALUE;
    stream->is_captured = true;
    stream->capturer = pthread_self();
    captures++;
    return 0;
}

static int end_capture(struct stream *stream)
{
    if (!pthread_equal(stream->capturer, pthread_self()))
        return WRONG_THREAD;
    stream->is_captured = false;
    captures--;
    return 0;
}

static int give_handle(word *handle)
{
    static word last = (word)1 << 40;
    *handle = last += 1 << 24;
    return 0;
}

static struct context *new_context(word device)
{
    contexts[context_count].device = (int)device;
    return current = &contexts[context_count++];
}

static int take_error(void)
{
    int error = last_error;
    last_error = 0;
    pthread_mutex_unlock(&mutex);
    return error;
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
MOCK(FREE, (void), 0)
MOCK(FREE_HOST, (void), 0)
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
MOCK(EITHER(cuDeviceGetUuid, hipDeviceGetUuid), (char *uuid, int device), !memset(uuid, 0xa0 + device, 16))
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
MOCK(cuInit, (void), is_started = true, 0)
MOCK(cuCtxCreate_v2, (struct context **context, word flags, word device), *context = new_context(device), 0)
MOCK(cuStreamGetCtx, (word stream, struct context **context), *context = stream_at(stream)->context, 0)
MOCK(cuDevicePrimaryCtxRetain, (struct context **context, int device), references++, *context = &contexts[device], 0)
MOCK(cuDevicePrimaryCtxRelease_v2, (int device), --references ? 0 : end_context(&contexts[device]))
#endif

#ifdef ASCEND
MOCK(aclInit, (void), 0)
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
