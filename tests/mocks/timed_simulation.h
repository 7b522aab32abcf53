/*
 * A device whose clock has an offset and drifts by MOCK_PPM. It ends the process when the profiler
 * waits, makes a call during a capture, misuses or leaks an event, or calls at all with
 * MOCK_NO_TIMER. Only timed_device.c includes this.
 */
#pragma once

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tests/mocks/timed_device.h"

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
    if (!is_hosts && getenv("MOCK_SLOW_EVENTS") && strstr(function, "Record"))
        usleep(20000);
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

#define DISABLE_SYSTEM_FENCE 0x20000000

static int create_event(struct event **event, word flags)
{
    require(event_count < EVENTS, "too many events");
#if defined(HIP) && HIP == 5
    if (flags & DISABLE_SYSTEM_FENCE) {
        static int refusals;
        require(++refusals <= DEVICES * 8, "a refused flag, again and again");
        return INVALID_VALUE;
    }
    flags |= DISABLE_SYSTEM_FENCE;
#endif
    require(is_hosts || (uint32_t)flags == PICK(0, DISABLE_SYSTEM_FENCE, 8),
            "an event without a time, or with a fence");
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
