/* Keeps each context's events: the spare ones, and those of the work that is pending. */
#include "hooks/gpu/timer_state.h"

enum { INVALID_VALUE = 1 };

static struct context *_Atomic contexts[CONTEXT_LIMIT];

struct context *context_next(const struct context *context)
{
    for (size_t i = context ? context->place + 1 : 0; i < CONTEXT_LIMIT; i++) {
        struct context *next = atomic_load(&contexts[i]);
        if (!next || atomic_load(&next->generation))
            return next;
    }
    return NULL;
}

struct timed_stream *lane_next(struct context *context, struct timed_stream *lane)
{
    const struct timed_stream *end = context->lanes + atomic_load(&context->lane_count);
    for (lane = lane ? lane + 1 : context->lanes; lane < end; lane++)
        if (!backlog_is_empty(&lane->backlog))
            return lane;
    return NULL;
}

static struct context *find(const struct library *library, uint64_t handle)
{
    for (struct context *context = NULL; (context = context_next(context));)
        if (atomic_load(&context->library) == library && atomic_load(&context->handle) == handle)
            return context;
    return NULL;
}

static struct context *add(const struct library *library, uint64_t handle, uint64_t device)
{
    static uint64_t generations;
    for (size_t i = 0; i < CONTEXT_LIMIT; i++) {
        struct context *context = atomic_load(&contexts[i]);
        if (!context) {
            if (!(context = pages_map(sizeof(*context))))
                break;
            context->place = i;
        }
        if (atomic_load(&context->generation))
            continue;
        atomic_store(&context->library, library);
        atomic_store(&context->handle, handle);
        atomic_store(&context->device, device);
        atomic_store(&context->refuses_wishes, false);
        atomic_store(&context->generation, ++generations);
        atomic_store(&contexts[i], context);
        return context;
    }
    return NULL;
}

struct context *context_for(const struct library *library, uint64_t handle, uint64_t device)
{
    struct context *context = find(library, handle);
    if (LIKELY(context) || !tables_lock())
        return context;
    if (!(context = find(library, handle)))
        context = add(library, handle, device);
    tables_unlock();
    return context;
}

static bool create_event(struct context *context, struct visit *visit, uint64_t *event)
{
    const struct event_api *api = visit->library->api;
    uint32_t wished = atomic_load(&context->refuses_wishes) ? 0 : api->wished_flags;
    int32_t status =
        visit_call(visit, EVENT_CREATE, (uintptr_t)event, api->event_flags | wished, 0);
    if (!wished || status != INVALID_VALUE)
        return !status;
    atomic_store(&context->refuses_wishes, true);
    return !visit_call(visit, EVENT_CREATE, (uintptr_t)event, api->event_flags, 0);
}

uint64_t context_take_event(struct context *context, struct visit *visit)
{
    if (!lock_take(&context->pool))
        return 0;
    uint64_t event = context->spare_count ? context->spares[--context->spare_count] : 0;
    bool may_make = !event && context->made < EVENT_LIMIT;
    context->made += may_make;
    lock_give(&context->pool);
    if (!may_make)
        return event;
    if (visit_enter(visit, atomic_load(&context->handle)) && create_event(context, visit, &event) &&
        event)
        return event;
    if (lock_take(&context->pool)) {
        context->made -= context->made != 0;
        lock_give(&context->pool);
    }
    return 0;
}

static bool lock_pool(struct context *context, uint64_t generation)
{
    if (!lock_take(&context->pool))
        return false;
    bool is_alive = generation && atomic_load(&context->generation) == generation;
    if (!is_alive)
        lock_give(&context->pool);
    return is_alive;
}

static void give(struct context *context, uint64_t event)
{
    if (event && context->spare_count < EVENT_LIMIT)
        context->spares[context->spare_count++] = event;
}

void context_give_events(struct context *context, uint64_t generation, uint64_t one, uint64_t other)
{
    if (!lock_pool(context, generation))
        return;
    give(context, one);
    give(context, other);
    lock_give(&context->pool);
}

/* A lane belongs to its stream only while it has work, so streams that end leave nothing behind. */
static struct timed_stream *lane_for(struct context *context, uint64_t stream)
{
    size_t count = atomic_load(&context->lane_count);
    struct timed_stream *idle = NULL;
    for (struct timed_stream *lane = context->lanes; lane < context->lanes + count; lane++) {
        if (atomic_load(&lane->stream) == stream)
            return lane;
        if (!idle && backlog_is_empty(&lane->backlog))
            idle = lane;
    }
    if (!idle && count == LANE_LIMIT)
        return NULL;
    if (!idle)
        idle = &context->lanes[atomic_fetch_add(&context->lane_count, 1)];
    atomic_store(&idle->stream, stream);
    return idle;
}

struct timed_stream *context_add(struct context *context, uint64_t generation, uint64_t stream,
                                 const struct pending *pending)
{
    if (!lock_pool(context, generation))
        return NULL;
    struct timed_stream *lane = lane_for(context, stream);
    if (lane && backlog_is_empty(&lane->backlog))
        lane->waits[0] = lane->waits[1] = (struct wait){0};
    if (lane && backlog_add(&lane->backlog, pending)) {
        lane->newest_event = pending->events[1];
        lane->newest_queued = pending->call_end;
    } else {
        lane = NULL;
    }
    lock_give(&context->pool);
    return lane;
}

static void destroy(struct visit *visit, uint64_t event)
{
    if (visit && event && !visit_must_end(visit))
        visit_call(visit, EVENT_DESTROY, event, 0, 0);
}

struct disposal {
    struct visit *visit;
    size_t events;
};

static enum backlog_verdict dispose(const struct pending *pending, void *argument)
{
    struct disposal *disposal = argument;
    destroy(disposal->visit, pending->events[0]);
    destroy(disposal->visit, pending->events[1]);
    disposal->events += 2;
    return VERDICT_DONE;
}

void context_drop_lane(struct context *context, struct timed_stream *lane, struct visit *visit)
{
    if (!lock_take(&context->collector))
        return;
    struct disposal disposal = {visit, 0};
    backlog_collect(&lane->backlog, 0, dispose, &disposal);
    if (lock_take(&context->pool)) {
        context->made -= LESSER(context->made, disposal.events);
        lock_give(&context->pool);
    }
    lock_give(&context->collector);
}

/* While it is emptied, the context has a generation that nobody holds, and counts as broken. */
void context_close(struct context *context, struct visit *visit)
{
    if (!lock_take(&context->collector))
        return;
    if (lock_pool(context, atomic_load(&context->generation))) {
        atomic_store(&context->is_broken, true);
        atomic_store(&context->library, NULL);
        atomic_store(&context->generation, UINT64_MAX);
        size_t spares = context->spare_count;
        context->spare_count = 0;
        context->made = EVENT_LIMIT;
        lock_give(&context->pool);

        for (struct timed_stream *lane = NULL; (lane = lane_next(context, lane));)
            backlog_collect(&lane->backlog, 0, dispose, &(struct disposal){visit, 0});
        while (spares)
            destroy(visit, context->spares[--spares]);
        destroy(visit, context->anchor);
        context->anchor = 0;
        context->clock = (struct device_clock){0};
        for (size_t i = 0; i < atomic_load(&context->lane_count); i++)
            context->lanes[i].last = (struct bound){0};
        if (lock_take(&context->pool)) {
            context->made = context->spare_count = 0;
            atomic_store(&context->is_broken, false);
            atomic_store(&context->generation, 0);
            lock_give(&context->pool);
        }
    }
    lock_give(&context->collector);
}

/* Another thread may have been changing them, so their memory is only left behind. */
void timer_forget_contexts(void)
{
    for (size_t i = 0; i < CONTEXT_LIMIT; i++)
        atomic_store(&contexts[i], NULL);
}
