/* A command queue whose commands are timed, and the events that are kept for that. */
#pragma once

#include "hooks/opencl/query.h"
#include "hooks/timing/backlog.h"
#include "hooks/timing/device_clock.h"
#include "hooks/timing/timing.h"

/* What we changed to turn profiling on, and must hide. */
enum event_change {
    CHANGE_NONE,
    CHANGE_BIT,         /* which the list of properties does not show */
    CHANGE_BIT_IN_LIST, /* the list had CL_QUEUE_PROPERTIES */
    CHANGE_PAIR,        /* it did not, and has that last */
    CHANGE_LIST,        /* there was none */
};

/* How long a wait lets another thread finish collecting: about 20 ms. */
#define TIMED_QUEUE_PATIENCE 200

typedef int32_t event_function(uint64_t event);

struct finished {
    struct span span;
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t deadline;
};

/* It is never freed: the next queue with the same handle takes it over. */
struct timed_queue {
    info_function *get_times;
    info_function *get_event;
    event_function *retain_event;
    event_function *release_event;
    _Atomic bool is_profiled;
    _Atomic bool is_in_order;
    _Atomic enum event_change change;
    _Atomic uint64_t references; /* the program's */
    struct backlog backlog;      /* events[0] is the event; events[1] says that its call blocked */

    struct lock collector; /* for the rest */
    struct device_clock clock;
    struct bound last;
    struct finished batch[16];
    struct bound waits[64]; /* at which collecting was put off; see device_clock_waited() */
    size_t wait_count;
    struct timed_queue *next;
};

/* Null for a queue that we did not see being made. */
struct timed_queue *timed_queue_of(uint64_t handle);
struct timed_queue *timed_queue_of_event(const struct invocation *invocation, uint64_t event);

void timed_queue_create(const struct invocation *invocation, uint64_t handle, uint64_t properties,
                        enum event_change change);

/* All of them, through `next`. */
struct timed_queue *timed_queues(void);

/* The instant of queueing, or 0 if it is not known, ties the two clocks together. */
static inline void timed_queue_tie(struct device_clock *clock, const struct pending *pending,
                                   uint64_t queued_ns, uint64_t start_ns)
{
    if (!queued_ns || queued_ns > start_ns)
        return;
    device_clock_after(clock, queued_ns, pending->span.call_start);
    device_clock_before(clock, queued_ns, pending->call_end);
}

/* collect.c */

/* Turns the events of finished commands into spans. */
void timed_queue_collect(struct timed_queue *queue, struct span_sink *sink);

/* Whether we have a reference to the event. */
bool timed_queue_holds(struct timed_queue *queue, struct span_sink *sink, uint64_t event);

extern const struct timing opencl_command_timing, opencl_wait_timing, opencl_events_wait_timing,
    opencl_queue_retain_timing, opencl_queue_release_timing;

/* orphans.c */

/* Takes over all that is pending, and drops its events. The caller is the queue's collector. */
void orphans_adopt(struct timed_queue *queue, const struct invocation *invocation);

/* Gives spans to the work of each released queue once it has all ended; at exit, to what has. */
void orphans_collect(struct span_sink *sink, bool is_exiting);

void orphans_forget(void);

/* disguise.c */
extern const struct timing opencl_queue_timing, opencl_listed_queue_timing,
    opencl_queue_info_timing, opencl_queue_property_timing, opencl_event_times_timing,
    opencl_event_info_timing;
