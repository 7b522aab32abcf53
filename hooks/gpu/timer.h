/*
 * Device times for CUDA, HIP and Ascend: an event is recorded before and after each operation, and
 * the pair is read once it has passed. This is all that one of those runtimes has to supply.
 */
#pragma once

#include "hooks/gpu/gpu.h"
#include "hooks/timing/timing.h"

/* The runtime's functions that the timer calls. Each returns 0 for success. */
enum event_call {
    EVENT_CREATE,  /* (&event, flags), in the current context */
    EVENT_DESTROY, /* (event) */
    EVENT_RECORD,  /* (event, stream) */
    EVENT_ELAPSED, /* (&milliseconds, first, second) */
    CONTEXT_GET,   /* (&context) */
    CONTEXT_SET,   /* (context) */
    EVENT_CALLS_NEEDED,
    EVENT_QUERY = EVENT_CALLS_NEEDED, /* (event, &has passed), if EVENT_ELAPSED cannot be tried */
    CONTEXT_OF_STREAM,                /* (stream, &context) */
    ERROR_PEEK,                       /* (0), where these calls share the host's last error */
    ERROR_CLEAR,                      /* (0) */
    ERROR_PERSISTS, /* never called: where it exists, success leaves an earlier error alone */
    EVENT_CALL_COUNT
};

/* A vendor's library that times work better than events do, whenever it can be had. */
struct tracer {
    /* For the runtime's work. These steps fall back on timing_of_work, and measure themselves. */
    const struct timing *(*timing_for)(const char *name);
    DECODER((*waited));       /* after any wait that succeeded */
    DECODER((*context_ends)); /* before a call that may end a context */
    void (*drain)(struct span_sink *sink, const struct linker *linker);
    void (*forget)(void);
};

#define PATIENCE_AT_WAITS 1000

struct event_api {
    const char *names[EVENT_CALL_COUNT];
    const struct named_timing *functions; /* with steps of their own, by their labels */
    const struct tracer *tracer;          /* or null */
    uint32_t event_flags;
    uint32_t wished_flags; /* added to those, until the runtime has refused them */
    bool contexts_are_devices;
    bool needs_context;    /* a thread that has chosen no device can make no call */
    bool uploads_may_lag;  /* a synchronous copy to the device may return before it is done */
    bool streams_end_work; /* what a destroyed stream has not done by then is never done */
};

extern const struct event_api cuda_driver_events, hip_events, ascend_events;

extern const struct timer gpu_timer;

/* timer_work.c */
extern const struct timing timing_of_work;
extern const struct timing timing_of_synchronous_copy; /* for one that names its stream */
extern const struct timing timing_of_blocking_work;    /* begins with its call and ends with it */
extern const struct timing timing_of_group_start;      /* its collectives are queued at its end */
extern const struct timing timing_of_group_end;

/* timer_waits.c. A query that says "done" is a wait. The event is the first argument. */
extern const struct timing timing_of_stream_wait;
extern const struct timing timing_of_context_wait; /* its argument, if it has one, or the current */
extern const struct timing timing_of_current_context_wait;
extern const struct timing timing_of_event_wait;
extern const struct timing timing_of_event_record;
extern const struct timing timing_of_event_destroy;
DECODER(timer_stream_waited);
DECODER(timer_event_waited);

/* timer_visit.c. The stream is the first argument. */
extern const struct timing timing_of_capture_begin;
extern const struct timing timing_of_capture_end;

/* timer.c */
extern const struct timing timing_of_stream_destroy;
extern const struct timing timing_of_context_destroy;
extern const struct timing timing_of_device_reset; /* its argument, or else the thread's device */

#define EVERY_DEVICE (NO_DEVICE - 1)

/* Before a call that may end a device's contexts: collects, and destroys the events. */
void timer_device_ends(struct invocation *invocation, const struct function *function,
                       uint64_t device);

/* Forgets events that are dead already. */
void timer_device_ended(const struct function *function, uint64_t device);

/* Whether the runtime says that it has not been started, and so has no events of ours. */
bool timer_is_fresh(struct invocation *invocation, const struct function *function);

/* Tells the timer where the runtime is, for the calls of other libraries that build on it. */
DECODER(timer_bind);

static inline bool timer_succeeded(const struct invocation *invocation)
{
    return (int32_t)invocation->result[0] == 0;
}
