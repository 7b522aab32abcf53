/* Gives the host's pools timestamps, and reads each of its events before it loses them. */
#include "hooks/handle_map.h"
#include "hooks/level_zero/timed_list.h"

enum { POOL_MAPPED_TIMESTAMPS = 8, TYPE_COUNTER_POOL = 0x20014 };
enum { COUNTER_HOST_VISIBLE = 4, COUNTER_IPC = 8, COUNTER_TIMESTAMPS = 16 | 32 };

/* A stand-in keeps its real function in the first. */
enum { KEPT_ADDED = 1 };

#define IS_AWAITED ((uint64_t)1)

static struct handle_map pools;   /* {what may be done with its events, the flags that we added} */
static struct handle_map events;  /* {what may be done with it, its pool} */
static struct handle_map signals; /* an event, until it is reset: {list | IS_AWAITED, covered} */

struct event_signal host_event_signal(uint64_t event)
{
    struct handle_value value = handle_map_value(&signals, event);
    return (struct event_signal){(struct timed_list *)(value.first & ~IS_AWAITED),
                                 value.first & IS_AWAITED, value.second};
}

uint64_t host_event_pool(uint64_t event)
{
    return handle_map_value(&events, event).second;
}

void host_event_let_go(uint64_t event)
{
    struct event_signal signal = host_event_signal(event);
    if (signal.is_awaited)
        handle_map_create(&signals, event,
                          (struct handle_value){(uintptr_t)signal.list, signal.covered});
}

/* The last chance for its times. Its command's call may not have returned yet, on another thread.
 */
static void settle(uint64_t event, struct span_sink *sink)
{
    struct event_signal signal = host_event_signal(event);
    if (!signal.is_awaited || !lock_take(&signal.list->lock))
        return;
    timed_list_collect(signal.list, (struct list_collection){sink, .sought = event});
    host_event_let_go(event);
    lock_give(&signal.list->lock);
}

unsigned host_event_use(uint64_t event, struct timed_list *list, bool covers, bool wants_times,
                        struct span_sink *sink)
{
    struct handle_value known;
    if (!event || !handle_map_get(&events, event, &known))
        return 0;
    settle(event, sink);
    if (!list) {
        known.first &= EVENT_CAN_FOLLOW;
        handle_map_create(&events, event, known);
    }
    /* One that has not been reset is signalled already, and holds an earlier command's times. */
    struct handle_value earlier;
    if (!(known.first & EVENT_IS_COUNTER) && handle_map_get(&signals, event, &earlier))
        known.first &= EVENT_CAN_FOLLOW;
    covers &= (known.first & (EVENT_CAN_BE_READ | EVENT_IS_COUNTER)) != 0;
    /* Only on an in-order list can a command signal the event without holding up those behind it.
     */
    bool follows = list && list->is_in_order && known.first & EVENT_CAN_FOLLOW;
    known.first &= follows ? EVENT_CAN_FOLLOW : EVENT_CAN_BE_READ;
    uint64_t awaited = wants_times && known.first & EVENT_CAN_BE_READ ? IS_AWAITED : 0;
    handle_map_create(&signals, event,
                      (struct handle_value){(uintptr_t)list | awaited, covers ? clock_now() : 0});
    return (unsigned)known.first;
}

/* Another process may reset or signal a shared event at any time. */
static unsigned abilities(bool asked_for_times, bool has_visible_times, bool is_shared,
                          bool is_counter)
{
    return (asked_for_times ? 0U : EVENT_CAN_FOLLOW) |
           (has_visible_times && !is_shared ? EVENT_CAN_BE_READ : 0U) |
           (is_counter && !is_shared ? EVENT_IS_COUNTER : 0U);
}

/* A counter-based event is often used again before its command has run, so times in it are lost. */
static int32_t create_with_timestamps(uint64_t context, const struct pool_description *asked,
                                      uint32_t count, const uint64_t *devices, uint64_t *pool,
                                      struct invocation *invocation)
{
    pool_creator *real = (pool_creator *)invocation->kept[TIMING_KEPT_REAL];
    if (asked && !asked->next && !(asked->flags & POOL_IPC)) {
        struct pool_description changed = *asked;
        changed.flags |=
            POOL_HOST_VISIBLE | (asked->flags & POOL_MAPPED_TIMESTAMPS ? 0 : POOL_TIMESTAMPS);
        if (changed.flags != asked->flags && real(context, &changed, count, devices, pool) == 0) {
            invocation->kept[KEPT_ADDED] = changed.flags ^ asked->flags;
            return 0;
        }
    }
    return real(context, asked, count, devices, pool);
}

static DECODER(pool_create)
{
    timing_stand_in(invocation, (uintptr_t)create_with_timestamps);
}

static DECODER(pool_created)
{
    enum { ANY_TIMES = POOL_TIMESTAMPS | POOL_MAPPED_TIMESTAMPS };
    const struct pool_description *asked = argument_pointer(invocation, 2);
    if (!timing_succeeded(invocation) || !asked)
        return;
    uint64_t flags = asked->flags | invocation->kept[KEPT_ADDED];
    const uint32_t *extension = asked->next;
    unsigned can =
        abilities(asked->flags & ANY_TIMES, flags & ANY_TIMES && flags & POOL_HOST_VISIBLE,
                  flags & POOL_IPC, extension && *extension == TYPE_COUNTER_POOL);
    handle_map_create(&pools, argument_written(invocation, 5),
                      (struct handle_value){can, invocation->kept[KEPT_ADDED]});
}

static DECODER(pool_flags_told)
{
    uint32_t *flags = (uint32_t *)argument(invocation, 2);
    if (flags && timing_succeeded(invocation))
        *flags &= ~(uint32_t)handle_map_value(&pools, argument(invocation, 1)).second;
}

/* Programs do destroy a pool and leave its events. */
static DECODER(pool_destroy)
{
    timed_lists_collect((struct list_collection){invocation->sink, .pool = argument(invocation, 1)},
                        LOCK_FOREVER);
    handle_map_forget(&pools, argument(invocation, 1));
}

static void note_event(uint64_t event, uint64_t can, uint64_t pool)
{
    handle_map_forget(&signals, event);
    handle_map_create(&events, event, (struct handle_value){can, pool});
}

static DECODER(event_created)
{
    uint64_t pool = argument(invocation, 1);
    if (timing_succeeded(invocation))
        note_event(argument_written(invocation, 3), handle_map_value(&pools, pool).first, pool);
}

/* An extension may give it the host's own memory, or let several commands count it up. */
static DECODER(counter_event_created)
{
    const struct pool_description *asked = argument_pointer(invocation, 3);
    uint32_t flags = asked ? asked->flags : 0;
    bool has_times = flags & COUNTER_TIMESTAMPS;
    unsigned can =
        abilities(has_times, has_times && flags & COUNTER_HOST_VISIBLE, flags & COUNTER_IPC, true);
    if (timing_succeeded(invocation))
        note_event(argument_written(invocation, 4), asked && asked->next ? 0 : can, 0);
}

static DECODER(event_reset)
{
    settle(argument(invocation, 1), invocation->sink);
    handle_map_forget(&signals, argument(invocation, 1));
}

static DECODER(event_signal)
{
    settle(argument(invocation, 1), invocation->sink);
    handle_map_create(&signals, argument(invocation, 1), (struct handle_value){0});
}

static DECODER(event_destroy)
{
    event_reset(invocation, function);
    handle_map_forget(&events, argument(invocation, 1));
}

/* The last argument is an event that the device will change, and we cannot tell when. */
static DECODER(event_hand_over)
{
    host_event_use(argument(invocation, function->arguments), NULL, false, false, invocation->sink);
}

const struct timing level_zero_pool_timing = {pool_create, pool_created};
const struct timing level_zero_pool_flags_timing = {NULL, pool_flags_told};
const struct timing level_zero_pool_end_timing = {pool_destroy, NULL};
const struct timing level_zero_event_timing = {NULL, event_created};
const struct timing level_zero_counter_event_timing = {NULL, counter_event_created};
const struct timing level_zero_event_reset_timing = {event_reset, NULL};
const struct timing level_zero_event_signal_timing = {event_signal, NULL};
const struct timing level_zero_event_end_timing = {event_destroy, NULL};
const struct timing level_zero_handed_event_timing = {event_hand_over, NULL};
