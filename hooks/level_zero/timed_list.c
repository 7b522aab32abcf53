/* Keeps the timed lists from their creation to their end, each with events of its own. */
#include "hooks/level_zero/timed_list.h"

#include "hooks/handle_map.h"

enum { TYPE_EVENT = 0x11, QUEUE_IN_ORDER = 2, MODE_SYNCHRONOUS = 1 };

/* ze_command_queue_desc_t */
struct queue_description {
    uint32_t type;
    const void *next;
    uint32_t ordinal, index, flags, mode;
};

/* ze_event_desc_t */
struct event_description {
    uint32_t type;
    const void *next;
    uint32_t index, signal_scope, wait_scope;
};

static const char *const call_names[LIST_CALL_COUNT] = {
    [CALL_POOL_CREATE] = "zeEventPoolCreate",
    [CALL_POOL_DESTROY] = "zeEventPoolDestroy",
    [CALL_EVENT_CREATE] = "zeEventCreate",
    [CALL_EVENT_DESTROY] = "zeEventDestroy",
    [CALL_EVENT_RESET] = "zeEventHostReset",
    [CALL_EVENT_QUERY] = "zeEventQueryStatus",
    [CALL_EVENT_WAIT] = "zeEventHostSynchronize",
    [CALL_EVENT_TIMES] = "zeEventQueryKernelTimestamp",
    [CALL_APPEND_SIGNAL] = "zeCommandListAppendSignalEvent"};

static struct handle_map lists; /* {its struct timed_list} */
static struct timed_list *_Atomic first_list;
static struct timed_list *first_ended; /* under the tables lock */

struct timed_list *timed_lists(void)
{
    return atomic_load(&first_list);
}

struct timed_list *timed_list_of(uint64_t handle)
{
    return (struct timed_list *)handle_map_first(&lists, handle);
}

/* It has no scopes, so that signalling it flushes no cache that the command would not. */
static uint64_t make_event(struct timed_list *list)
{
    typedef int32_t event_creator(uint64_t pool, const struct event_description *, uint64_t *);
    static const struct pool_description wanted = {
        TYPE_POOL, NULL, POOL_HOST_VISIBLE | POOL_TIMESTAMPS, POOL_EVENTS};
    if (list->made == (size_t)POOL_LIMIT * POOL_EVENTS)
        return 0;
    uint64_t *pool = &list->pools[list->made / POOL_EVENTS];
    if (!*pool && ((pool_creator *)list->calls[CALL_POOL_CREATE])(
                      list->context, &wanted, 1, &list->counter.device, pool) != 0) {
        *pool = 0;
        return 0;
    }
    struct event_description description = {TYPE_EVENT, .index = list->made % POOL_EVENTS};
    uint64_t event = 0;
    if (((event_creator *)list->calls[CALL_EVENT_CREATE])(*pool, &description, &event) != 0)
        return 0;
    list->made++;
    return event;
}

uint64_t timed_list_take_event(struct timed_list *list)
{
    if (!list->spares.size)
        return make_event(list);
    list->spares.size -= sizeof(uint64_t);
    return VECTOR_ITEMS(list->spares, uint64_t)[VECTOR_COUNT(list->spares, uint64_t)];
}

void timed_list_give_event(struct timed_list *list, uint64_t event)
{
    if (timed_list_call(list, CALL_EVENT_RESET, event, 0) == 0)
        vector_append(&list->spares, &event, sizeof(event));
}

void timed_list_abandon(struct timed_list *list)
{
    uint64_t handle = atomic_exchange(&list->handle, 0);
    if (!handle)
        return;
    if (timed_list_of(handle) == list)
        handle_map_forget(&lists, handle);
    backlog_free(&list->backlog);
    vector_free(&list->spares);
    if (!tables_lock())
        return;
    list->next_ended = first_ended;
    first_ended = list;
    tables_unlock();
}

/* The device may still write to an event that has not come back, so then the pools stay. */
static void end(struct timed_list *list, struct span_sink *sink)
{
    timed_list_collect(list, (struct list_collection){sink, .is_last = true, .is_ending = true});
    VECTOR_EACH (uint64_t, event, list->spares)
        timed_list_call(list, CALL_EVENT_DESTROY, *event, 0);
    bool are_all_back = VECTOR_COUNT(list->spares, uint64_t) == list->made;
    for (size_t i = 0; are_all_back && i < POOL_LIMIT && list->pools[i]; i++)
        timed_list_call(list, CALL_POOL_DESTROY, list->pools[i], 0);
    timed_list_abandon(list);
}

static struct timed_list *allocate(void)
{
    if (!tables_lock())
        return NULL;
    struct timed_list *list = first_ended;
    if (list) {
        first_ended = list->next_ended;
    } else if ((list = pages_map(sizeof(*list)))) {
        list->next = timed_lists();
        atomic_store(&first_list, list);
    }
    tables_unlock();
    return list;
}

static DECODER(list_created)
{
    const struct queue_description *description = argument_pointer(invocation, 3);
    uint64_t handle = timing_succeeded(invocation) ? argument_written(invocation, 4) : 0;
    uintptr_t calls[LIST_CALL_COUNT];
    struct device_counter counter;
    if (!handle || !description)
        return;
    for (size_t i = 0; i < LIST_CALL_COUNT; i++)
        if (!(calls[i] = invocation->linker->sibling(invocation->real, call_names[i])))
            return;
    if (!device_counter_start(&counter, invocation, argument(invocation, 2)))
        return;
    struct timed_list *list = allocate();
    if (!list || !lock_take(&list->lock))
        return;
    list->context = argument(invocation, 1);
    list->is_in_order = description->flags & QUEUE_IN_ORDER;
    list->is_synchronous = description->mode == MODE_SYNCHRONOUS;
    list->counter = counter;
    list->marker = 0;
    list->made = 0;
    __builtin_memcpy(list->calls, calls, sizeof(calls));
    __builtin_memset(list->pools, 0, sizeof(list->pools));
    atomic_store(&list->handle, handle);
    lock_give(&list->lock);
    handle_map_create(&lists, handle, (struct handle_value){(uintptr_t)list, 0});
}

/* Before the call, since another thread may get the same handle as soon as it is free. */
static DECODER(list_destroy)
{
    invocation->kept[0] = (uintptr_t)timed_list_of(argument(invocation, 1));
    handle_map_forget(&lists, argument(invocation, 1));
}

/* After it, since Intel's driver first waits for the list's work. */
static DECODER(list_destroyed)
{
    struct timed_list *list = (struct timed_list *)invocation->kept[0];
    if (!list || !lock_take(&list->lock))
        return;
    if (!timing_succeeded(invocation))
        handle_map_create(&lists, list->handle, (struct handle_value){(uintptr_t)list, 0});
    else if (list->handle == argument(invocation, 1))
        end(list, invocation->sink);
    lock_give(&list->lock);
}

/* Our pools must not outlive their context, or keep it in use. */
static DECODER(context_destroy)
{
    for (struct timed_list *list = timed_lists(); list; list = list->next) {
        if (!lock_take(&list->lock))
            continue;
        if (list->handle && list->context == argument(invocation, 1))
            end(list, invocation->sink);
        lock_give(&list->lock);
    }
}

const struct timing level_zero_list_timing = {NULL, list_created};
const struct timing level_zero_list_end_timing = {list_destroy, list_destroyed};
const struct timing level_zero_context_end_timing = {context_destroy, NULL};
