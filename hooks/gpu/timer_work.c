/* Puts a pair of events around each kernel, copy, fill, graph and collective. */
#include "buffer/clock.h"
#include "hooks/gpu/timer_state.h"

/*
 * The operation that this thread is timing. Those nested in it are part of it, so one is enough.
 * After an exception or a longjmp it is stale, and its events are lost to the pool.
 */
static THREAD_LOCAL struct timed_operation {
    const struct invocation *invocation;
    struct context *context;
    uint64_t generation;
    uint64_t stream;
} outermost;

/* Events around a collective inside a group would have nothing between them. */
static THREAD_LOCAL unsigned open_groups;

/* In `kept`. The last is 0 for an operation that is not ours to time. */
enum { KEPT_FIRST, KEPT_SECOND, KEPT_TICK };

static bool begin_operation(struct invocation *invocation)
{
    if (call_is(invocation->call, FLAG_DEFERRED) ||
        (call_has(invocation->call, FIELD_DEPTH) &&
         (uintptr_t)outermost.invocation > (uintptr_t)invocation))
        return false;
    outermost = (struct timed_operation){.invocation = invocation};
    invocation->kept[KEPT_TICK] = clock_now();
    return true;
}

/* Whether the operation ran, and so deserves a time. */
static bool end_operation(struct invocation *invocation, const struct function *function)
{
    if (!invocation->kept[KEPT_TICK])
        return false;
    if (outermost.invocation == invocation)
        outermost.invocation = NULL;
    bool has_run = function->status != STATUS_RETURNED || timer_succeeded(invocation);
    if (has_run)
        invocation->sink->ask(invocation->sink, 1);
    return has_run;
}

static struct context *context_of(struct visit *visit, uint64_t stream, uint64_t device)
{
    const struct library *library = visit->library;
    uint64_t handle = device;
    bool is_known;
    if (library->calls[CONTEXT_OF_STREAM])
        is_known = !visit_call(visit, CONTEXT_OF_STREAM, stream, (uintptr_t)&handle, 0);
    else if (library->api->contexts_are_devices)
        is_known = stream > HANDLE_PER_THREAD || visit_current(visit, &handle);
    else
        is_known = device == gpu_device(library->runtime) && visit_current(visit, &handle);
    return is_known ? context_for(library, handle, device) : NULL;
}

/* Events run out also when their collector is kept from running, and others may take what it frees.
 */
static uint64_t take_event(struct context *context, struct visit *visit)
{
    uint64_t event;
    for (uint64_t collected = UINT64_MAX; !(event = context_take_event(context, visit)) &&
                                          collected != SHARED_LOAD(context->collected);) {
        collected = SHARED_LOAD(context->collected);
        context_collect(context, visit, PATIENCE_WITHOUT_ROOM);
    }
    return event;
}

static DECODER(work_begin)
{
    uint64_t *kept = invocation->kept;
    struct visit visit;
    if (!begin_operation(invocation) || !call_has(invocation->call, FIELD_STREAM) ||
        function->status != STATUS_RETURNED ||
        (function->category == CATEGORY_COLLECTIVE && open_groups) ||
        !visit_begin(&visit, timer_library(invocation, function), invocation->sink, true))
        return;
    uint64_t stream = gpu_stream_handle(invocation, function);
    struct context *context =
        context_of(&visit, stream, call_get(invocation->call, FIELD_DEVICE, NO_DEVICE));
    uint64_t generation = context ? atomic_load(&context->generation) : 0;
    if (context && !atomic_load(&context->is_broken)) {
        kept[KEPT_FIRST] = take_event(context, &visit);
        kept[KEPT_SECOND] = kept[KEPT_FIRST] ? take_event(context, &visit) : 0;
        kept[KEPT_TICK] = clock_now();
        if (kept[KEPT_SECOND] && !visit_call(&visit, EVENT_RECORD, kept[KEPT_FIRST], stream, 0))
            outermost = (struct timed_operation){invocation, context, generation, stream};
        else
            context_give_events(context, generation, kept[KEPT_FIRST], kept[KEPT_SECOND]);
    }
    visit_end(&visit);
}

/* A synchronous copy that involves the host's memory returns when it is done. */
static bool has_waited(const struct invocation *invocation, const struct event_api *api)
{
    uint64_t direction = call_get(invocation->call, FIELD_DIRECTION, DIRECTION_D2D);
    return direction != DIRECTION_D2D && (direction != DIRECTION_H2D || !api->uploads_may_lag);
}

static void finish(struct invocation *invocation, const struct function *function,
                   bool is_synchronous)
{
    const uint64_t *kept = invocation->kept;
    struct timed_operation operation = outermost;
    bool has_run = end_operation(invocation, function);
    struct context *context = operation.context;
    if (operation.invocation != invocation || !kept[KEPT_TICK] || !context)
        return;
    struct visit visit;
    if (!has_run || atomic_load(&context->generation) != operation.generation ||
        !visit_begin(&visit, atomic_load(&context->library), invocation->sink, false)) {
        context_give_events(context, operation.generation, kept[KEPT_FIRST], kept[KEPT_SECOND]);
        return;
    }
    if (visit_call(&visit, EVENT_RECORD, kept[KEPT_SECOND], operation.stream, 0)) {
        context_give_events(context, operation.generation, kept[KEPT_FIRST], kept[KEPT_SECOND]);
        visit_end(&visit);
        return;
    }
    struct pending pending = {
        timing_span(invocation), clock_now(), {kept[KEPT_FIRST], kept[KEPT_SECOND]}};
    bool blocks = is_synchronous && has_waited(invocation, visit.library->api);
    pending.span.start = kept[KEPT_TICK];
    pending.span.duration = blocks ? timing_call_end(invocation) : 0;
    uint64_t stream = timer_stream_key(invocation->call, function);
    struct timed_stream *lane = context_add(context, operation.generation, stream, &pending);
    if (!lane) {
        context_collect(context, &visit, PATIENCE_WITHOUT_ROOM);
        lane = context_add(context, operation.generation, stream, &pending);
    }
    if (!lane)
        context_give_events(context, operation.generation, kept[KEPT_FIRST], kept[KEPT_SECOND]);
    else if (blocks)
        lane_note_wait(context, lane,
                       (struct wait){invocation->call->start, timing_call_end(invocation)});
    if (lane && (blocks || backlog_is_due(&lane->backlog, pending.call_end)))
        context_collect(context, &visit, blocks ? PATIENCE_AT_WAITS : 0);
    visit_end(&visit);
}

static DECODER(work_end)
{
    finish(invocation, function, function->stream == STREAM_DEFAULT);
}

static DECODER(synchronous_copy_end)
{
    finish(invocation, function, true);
}

const struct timing timing_of_work = {work_begin, work_end};
const struct timing timing_of_synchronous_copy = {work_begin, synchronous_copy_end};

static DECODER(blocking_work_begin)
{
    begin_operation(invocation);
}

static DECODER(blocking_work_end)
{
    if (!end_operation(invocation, function))
        return;
    struct span span = timing_span(invocation);
    span.start = span.call_start;
    span.duration = invocation->call->duration;
    invocation->sink->add(invocation->sink, &span);
}

const struct timing timing_of_blocking_work = {blocking_work_begin, blocking_work_end};

static DECODER(group_started)
{
    open_groups += timer_succeeded(invocation);
}

static DECODER(group_ended)
{
    open_groups -= open_groups != 0;
}

const struct timing timing_of_group_start = {NULL, group_started};
const struct timing timing_of_group_end = {NULL, group_ended};
