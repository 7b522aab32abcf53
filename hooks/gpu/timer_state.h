/*
 * What the files of the event timer share.
 *
 * The runtime is called only during a visit, and no visit overlaps a capture. A context's `pool`
 * lock is never held across a runtime call. Its `collector` lock is, but only across those that do
 * not wait for the device, and is taken first. Contexts are reused but never unmapped.
 */
#pragma once

#include "hooks/gpu/timer.h"
#include "hooks/timing/backlog.h"
#include "hooks/timing/device_clock.h"

#define CONTEXT_LIMIT 128
#define LANE_LIMIT 256    /* streams of one context that have work pending at once */
#define EVENT_LIMIT 16384 /* in one context */

/* One loaded copy of a runtime. It does not change while it is loaded. */
struct library {
    const struct event_api *api;
    const struct runtime *runtime;
    uintptr_t calls[EVENT_CALL_COUNT];
};

/* What was queued before `start` had ended at `end`. */
struct wait {
    uint64_t start;
    uint64_t end;
};

/*
 * A stream with pending work. Until an operation has its times, its span's `start` is a tick before
 * its first event was recorded, and its `duration` the tick at which a blocking call returned, or
 * 0. Its `call_end` follows its second event.
 */
struct timed_stream {
    _Atomic uint64_t stream; /* from timer_stream_key(); changed under the pool lock */
    struct backlog backlog;
    uint64_t newest_event; /* these three under the pool lock */
    uint64_t newest_queued;
    struct wait waits[2]; /* the first and the last since it was collected */
    struct bound last;    /* the collector's */
    uint64_t last_stream; /* whose end that is */
};

struct context {
    size_t place;

    /* Set before `generation` is, which is 0 while the context is unused. */
    const struct library *_Atomic library;
    _Atomic uint64_t handle;
    _Atomic uint64_t device;
    _Atomic uint64_t generation;
    atomic_bool is_broken;      /* by a fatal error: no call is made until it has ended */
    atomic_bool refuses_wishes; /* see `wished_flags` */

    struct lock pool;
    size_t made;
    size_t spare_count;
    _Atomic size_t lane_count;

    struct lock collector;
    uint64_t collected; /* operations so far; any thread may read it */
    uint64_t anchor;    /* an event that has passed, at `anchor_ns` on the clock */
    uint64_t anchor_ns;
    struct device_clock clock;

    struct timed_stream lanes[LANE_LIMIT];
    uint64_t spares[EVENT_LIMIT];
};

struct visit {
    const struct library *library;
    struct span_sink *sink;
    int32_t error;   /* the host's last */
    bool has_missed; /* a call of ours did not succeed */
    bool knows_current;
    uint64_t hosts_context;
    uint64_t current;
};

/* timer_library.c */

extern HIDDEN const struct event_api *const event_apis[VENDOR_COUNT];

/* The copy of the runtime that serves the call, or else the last one that was found; or null. */
const struct library *timer_library(const struct invocation *invocation,
                                    const struct function *function);

bool timer_is_loaded(const struct library *library, const struct linker *linker);

static inline bool library_lies_in(const struct library *library, uintptr_t start, uintptr_t end)
{
    return library && library->calls[EVENT_RECORD] >= start && library->calls[EVENT_RECORD] < end;
}

void timer_forget_libraries(uintptr_t start, uintptr_t end);

static inline const struct tracer *tracer_of(const struct function *function)
{
    return event_apis[function->runtime->vendor]->tracer;
}

/* timer_visit.c */

/* False if the runtime must be left alone. `precedes_call`: the host's own call comes next. */
bool visit_begin(struct visit *visit, const struct library *library, struct span_sink *sink,
                 bool precedes_call);
void visit_end(struct visit *visit);

/* Whether a capture is waiting to begin. */
bool visit_must_end(const struct visit *visit);

int32_t visit_call(struct visit *visit, enum event_call which, uint64_t first, uint64_t second,
                   uint64_t third);

/* The thread's context, and a change of it that lasts until the visit ends. */
bool visit_current(struct visit *visit, uint64_t *context);
bool visit_enter(struct visit *visit, uint64_t context);

/* A stream's destruction ends its capture. */
void timer_capture_over(const struct function *function, uint64_t stream);
void timer_forget_captures(void);

/* timer_pool.c */

/* These go through the contexts in use, and the lanes that have work. Start with null. */
struct context *context_next(const struct context *context);
struct timed_stream *lane_next(struct context *context, struct timed_stream *lane);

/* Finds or adds it. Null if there is no room. */
struct context *context_for(const struct library *library, uint64_t handle, uint64_t device);

/* An event from the pool or a new one, or 0. */
uint64_t context_take_event(struct context *context, struct visit *visit);

/* These two do nothing once that generation has ended. An event may be 0, and so may the lane. */
void context_give_events(struct context *context, uint64_t generation, uint64_t one,
                         uint64_t other);
struct timed_stream *context_add(struct context *context, uint64_t generation, uint64_t stream,
                                 const struct pending *pending);

/* Drops the pending work and the events. With no visit they are dead, or must not be touched. */
void context_close(struct context *context, struct visit *visit);
void context_drop_lane(struct context *context, struct timed_stream *lane, struct visit *visit);

void timer_forget_contexts(void);

/* timer_collect.c */

/* Reads all that has passed. It waits `patience` for another thread that does; see lock_try(). */
void context_collect(struct context *context, struct visit *visit, uint32_t patience);

#define PATIENCE_WITHOUT_ROOM 10000 /* to give up then loses a time for good */

/* timer_waits.c */

/* Tells streams apart, also the default streams of one device's contexts. */
uint64_t timer_stream_key(const struct call *call, const struct function *function);

/* The stream's lane, if it has pending work. */
struct timed_stream *context_lane(struct context *context, uint64_t stream);

void lane_note_wait(struct context *context, struct timed_stream *lane, struct wait wait);
