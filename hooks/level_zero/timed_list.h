/*
 * An immediate list whose work is timed by the kernel timestamps of each command's signal event.
 *
 * The host appends to a list from one thread at a time, but any thread may collect. The list's lock
 * covers all that changes in it. It is held across calls of the runtime, but none that waits.
 */
#pragma once

#include "hooks/level_zero/counter.h"
#include "hooks/timing/backlog.h"
#include "hooks/timing/timing.h"

enum { POOL_EVENTS = 256, POOL_LIMIT = 32 };

/* How long a wait, or the exit, lets another thread finish collecting: about 20 ms. */
#define TIMED_LIST_PATIENCE 200

/* In a pending operation. With both, ours has the times, and the host's is signalled after it. */
enum { EVENT_OURS, EVENT_HOSTS };

enum { TYPE_POOL = 0x10, POOL_HOST_VISIBLE = 1, POOL_IPC = 2, POOL_TIMESTAMPS = 4 };

/* ze_event_pool_desc_t. The description of a counter-based event begins in the same way. */
struct pool_description {
    uint32_t type;
    const void *next;
    uint32_t flags;
    uint32_t count;
};

typedef int32_t pool_creator(uint64_t context, const struct pool_description *description,
                             uint32_t count, const uint64_t *devices, uint64_t *pool);

enum list_call {
    CALL_POOL_CREATE,
    CALL_POOL_DESTROY,
    CALL_EVENT_CREATE,
    CALL_EVENT_DESTROY,
    CALL_EVENT_RESET,
    CALL_EVENT_QUERY,
    CALL_EVENT_WAIT,
    CALL_EVENT_TIMES,
    CALL_APPEND_SIGNAL,
    LIST_CALL_COUNT
};

/* It is never freed: a later list takes it over. */
struct timed_list {
    struct lock lock;
    _Atomic uint64_t handle; /* 0 once it has ended */
    uint64_t context;
    bool is_in_order;
    bool is_synchronous;
    uintptr_t calls[LIST_CALL_COUNT];
    struct backlog backlog;
    struct device_counter counter;
    uint64_t marker;    /* an event of ours between the commands of an in-order list, or 0 */
    uint64_t marked_at; /* the tick at which it was appended */
    uint64_t passed;    /* the same for the latest marker that the device has passed */
    uint64_t pools[POOL_LIMIT];
    size_t made;          /* our events, in the order of the pools */
    struct vector spares; /* those that are reset and unused */
    struct timed_list *next;
    struct timed_list *next_ended; /* under the tables lock */
};

/* For the calls that take at most two arguments. */
static inline int32_t timed_list_call(const struct timed_list *list, enum list_call call,
                                      uint64_t first, uint64_t second)
{
    return ((int32_t(*)(uint64_t, uint64_t))list->calls[call])(first, second);
}

/* timed_list.c */

/* Null for a list that is regular, unknown, or on a device without timestamps. */
struct timed_list *timed_list_of(uint64_t handle);

/* All of them, through `next`, with those that have ended. */
struct timed_list *timed_lists(void);

/* An event of ours, or 0. These two need the list's lock. */
uint64_t timed_list_take_event(struct timed_list *list);
void timed_list_give_event(struct timed_list *list, uint64_t event);

/* Drops all that it has, without a call of the runtime. */
void timed_list_abandon(struct timed_list *list);

extern const struct timing level_zero_list_timing, level_zero_list_end_timing,
    level_zero_context_end_timing;

/* collect.c */

/* Why a list is collected. With nothing but a sink, it is to keep up. */
struct list_collection {
    struct span_sink *sink;
    uint64_t covered;  /* work whose call began by this tick, */
    uint64_t waited;   /* or that signals this event of the host's, */
    uint64_t deadline; /* had ended by this tick */
    uint64_t sought;   /* the host's event that is read now or never, */
    uint64_t pool;     /* or the pool of several */
    bool prints;       /* the host has waited for that event, and not just asked about it */
    bool is_last;      /* there may be no other chance */
    bool is_ending;    /* there is none: what has not ended is given up */
};

/* Turns the events of finished work into spans. It needs the list's lock. */
void timed_list_collect(struct timed_list *list, struct list_collection why);

/* Before a command is appended: collects if it is time to. It needs the list's lock. */
void timed_list_keep_up(struct timed_list *list, struct span_sink *sink);

/* Collects every list that has work pending. It takes the locks. */
void timed_lists_collect(struct list_collection why, uint32_t patience);

extern const struct timing level_zero_list_wait_timing, level_zero_event_wait_timing,
    level_zero_other_wait_timing;

/* host_events.c */

/* What may be done with an event of the host's. */
enum {
    EVENT_CAN_BE_READ = 1, /* it will hold the times of the command that signals it */
    EVENT_CAN_FOLLOW = 2,  /* the host expects no times in it, so a later command may signal it */
    EVENT_IS_COUNTER = 4,  /* it stands for its latest command, and needs no reset */
};

/* The latest command that signals an event of the host's. */
struct event_signal {
    struct timed_list *list; /* or null */
    bool is_awaited;         /* the list is still to read the event's times */
    uint64_t covered; /* once it is signalled, so has the list's work up to this tick; or 0 */
};

/*
 * A command on this list is about to signal the event. Without a list, it may do so at any time.
 * `covers` says that the command follows all earlier ones. Returns whether to read the event, to
 * let it follow, or neither.
 */
unsigned host_event_use(uint64_t event, struct timed_list *list, bool covers, bool wants_times,
                        struct span_sink *sink);

struct event_signal host_event_signal(uint64_t event);
uint64_t host_event_pool(uint64_t event);

/* Its list no longer awaits it. It needs that list's lock. */
void host_event_let_go(uint64_t event);

extern const struct timing level_zero_pool_timing, level_zero_pool_flags_timing,
    level_zero_pool_end_timing, level_zero_event_timing, level_zero_counter_event_timing,
    level_zero_event_reset_timing, level_zero_event_signal_timing, level_zero_event_end_timing,
    level_zero_handed_event_timing;

/* appends.c */
extern const struct timing level_zero_work_timing, level_zero_command_timing;
