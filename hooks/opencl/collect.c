/* Keeps an event for each command, and reads its times once it has run. Nothing here flushes. */
#include "buffer/clock.h"
#include "hooks/opencl/timed_queue.h"

/* With more pending than this, an out-of-order queue is too slow to go through at each wait. */
#define DEEP 256

enum { KEPT_QUEUE, KEPT_EVENT, KEPT_EVENT_AT };

struct queue_collection {
    struct timed_queue *queue;
    struct span_sink *sink;
    uint64_t wait_start; /* of a call that waited for all before it, or 0 */
    uint64_t wait_end;
    uint64_t sought; /* an event */
    bool is_found;
    size_t count; /* in the queue's batch */
};

ALWAYS_INLINE uint64_t instant(const struct timed_queue *queue, uint64_t event, uint32_t name)
{
    return opencl_info((uintptr_t)queue->get_times, event, name);
}

/* All in the batch had ended before this one reading of the clock. */
static void add_spans(struct queue_collection *collection)
{
    struct timed_queue *queue = collection->queue;
    if (!collection->count)
        return;
    uint64_t now = clock_now();
    /* Fitted to the newest first, the clock need not squeeze it in. */
    const struct finished *newest = &queue->batch[collection->count - 1];
    device_clock_after(&queue->clock, queue->batch->start_ns, queue->batch->span.call_start);
    device_clock_before(&queue->clock, newest->end_ns, LESSER(newest->deadline, now));
    for (struct finished *each = queue->batch; each <= newest; each++) {
        if (queue->is_in_order)
            each->start_ns = start_in_order(&queue->last, each->start_ns, each->end_ns);
        device_clock_place(&queue->clock, &each->span, each->start_ns, each->end_ns,
                           LESSER(each->deadline, now), &queue->last);
        collection->sink->add(collection->sink, &each->span);
    }
    collection->count = 0;
}

static void read_times(struct queue_collection *collection, const struct pending *pending,
                       uint64_t end_ns)
{
    struct timed_queue *queue = collection->queue;
    uint64_t start_ns = instant(queue, pending->events[0], CL_PROFILING_COMMAND_START);
    if (!start_ns || start_ns > end_ns)
        return;
    /* Once in a batch is enough. */
    if (!collection->count)
        timed_queue_tie(&queue->clock, pending,
                        instant(queue, pending->events[0], CL_PROFILING_COMMAND_QUEUED), start_ns);
    uint64_t deadline = pending->events[1]                            ? pending->call_end
                        : pending->call_end <= collection->wait_start ? collection->wait_end
                                                                      : UINT64_MAX;
    for (const struct bound *wait = queue->waits; wait < queue->waits + queue->wait_count; wait++)
        if (end_ns <= wait->device_ns && pending->span.call_start <= wait->ticks)
            deadline = LESSER(deadline, wait->ticks);
    queue->batch[collection->count++] =
        (struct finished){pending->span, start_ns, end_ns, deadline};
    if (collection->count == COUNT_OF(queue->batch))
        add_spans(collection);
}

static enum backlog_verdict collect_one(const struct pending *pending, void *context)
{
    struct queue_collection *collection = context;
    struct timed_queue *queue = collection->queue;
    uint64_t event = pending->events[0];
    uint64_t end_ns = instant(queue, event, CL_PROFILING_COMMAND_END);
    if (!end_ns) {
        int32_t status = CL_COMPLETE;
        queue->get_event(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status, NULL);
        if (status > CL_COMPLETE) {
            collection->is_found |= event == collection->sought;
            bool goes_on = !queue->is_in_order || (collection->sought && !collection->is_found);
            return goes_on ? VERDICT_SKIP : VERDICT_STOP;
        }
        /* It has failed, or has finished just now. */
        end_ns = instant(queue, event, CL_PROFILING_COMMAND_END);
    }
    if (end_ns)
        read_times(collection, pending, end_ns);
    queue->release_event(event);
    return VERDICT_DONE;
}

static bool can_put_off(const struct timed_queue *queue)
{
    return !queue->is_in_order && backlog_count(&queue->backlog) > DEEP &&
           !backlog_is_due(&queue->backlog, clock_now());
}

/* `waited` is the end of a command that a wait has seen, or null. */
static void collect(struct queue_collection *collection, uint32_t patience,
                    const struct bound *waited)
{
    struct timed_queue *queue = collection->queue;
    if (!queue || !lock_try(&queue->collector, patience))
        return;
    if (waited && queue->wait_count < COUNT_OF(queue->waits) && can_put_off(queue)) {
        queue->waits[queue->wait_count++] = *waited;
        lock_give(&queue->collector);
        return;
    }
    if (waited)
        device_clock_waited(&queue->clock, waited->device_ns, waited->ticks);
    if (!backlog_is_empty(&queue->backlog))
        backlog_collect(&queue->backlog, clock_now(), collect_one, collection);
    add_spans(collection);
    queue->wait_count = 0;
    lock_give(&queue->collector);
    orphans_collect(collection->sink, false);
}

void timed_queue_collect(struct timed_queue *queue, struct span_sink *sink)
{
    collect(&(struct queue_collection){.queue = queue, .sink = sink}, TIMED_QUEUE_PATIENCE, NULL);
}

bool timed_queue_holds(struct timed_queue *queue, struct span_sink *sink, uint64_t event)
{
    struct queue_collection collection = {.queue = queue, .sink = sink, .sought = event};
    collect(&collection, TIMED_QUEUE_PATIENCE, NULL);
    return collection.is_found;
}

static bool blocks(const struct invocation *invocation, const struct function *function)
{
    return function->blocking && (uint32_t)argument(invocation, function->blocking);
}

static DECODER(waited)
{
    if (!timing_succeeded(invocation) || (function->blocking && !blocks(invocation, function)))
        return;
    struct queue_collection collection = {.queue = timed_queue_of(argument(invocation, 1)),
                                          .sink = invocation->sink};
    if (!collection.queue || (function->blocking && can_put_off(collection.queue)))
        return;
    if (!function->blocking || collection.queue->is_in_order) {
        collection.wait_start = invocation->call->start;
        collection.wait_end = timing_call_end(invocation);
    }
    collect(&collection, TIMED_QUEUE_PATIENCE, NULL);
}

/* The event is a command's last argument. A provisional extension has no known one. */
static DECODER(ask_for_event)
{
    struct timed_queue *queue = function->stream ? timed_queue_of(argument(invocation, 1)) : NULL;
    if (!queue || !queue->is_profiled)
        return;
    uint64_t *kept = invocation->kept;
    kept[KEPT_QUEUE] = (uintptr_t)queue;
    kept[KEPT_EVENT_AT] = argument(invocation, function->arguments);
    if (!kept[KEPT_EVENT_AT]) {
        kept[KEPT_EVENT_AT] = (uintptr_t)&kept[KEPT_EVENT];
        argument_replace(invocation, function->arguments, kept[KEPT_EVENT_AT]);
    }
}

static DECODER(keep_event)
{
    const uint64_t *kept = invocation->kept;
    struct timed_queue *queue = (struct timed_queue *)kept[KEPT_QUEUE];
    if (UNLIKELY(!timing_succeeded(invocation))) {
        /* Only this failure comes after the command was made. */
        if (kept[KEPT_EVENT] &&
            (int32_t)invocation->result[0] == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
            queue->release_event(kept[KEPT_EVENT]);
        return;
    }
    invocation->sink->ask(invocation->sink, 1);
    uint64_t event = queue ? *(const uint64_t *)kept[KEPT_EVENT_AT] : 0;
    if (UNLIKELY(!event) || (!kept[KEPT_EVENT] && queue->retain_event(event) != 0))
        return;
    struct pending pending = {timing_span(invocation),
                              timing_call_end(invocation),
                              {event, blocks(invocation, function)}};
    if (UNLIKELY(!backlog_add(&queue->backlog, &pending)))
        queue->release_event(event);
    if (pending.events[1])
        waited(invocation, function);
    else if (backlog_is_due(&queue->backlog, pending.call_end))
        collect(&(struct queue_collection){.queue = queue, .sink = invocation->sink}, 0, NULL);
    else
        return;
    call_increase(invocation->call, FIELD_OWN_AROUND, ticks_between(pending.call_end, clock_now()));
}

/* Events of one queue that follow one another in the list are dealt with together. */
static DECODER(events_waited)
{
    const uint64_t *events = argument_pointer(invocation, 2);
    uint32_t count = timing_succeeded(invocation) ? (uint32_t)argument(invocation, 1) : 0;
    struct queue_collection collection = {.sink = invocation->sink};
    struct bound latest = {0, timing_call_end(invocation)};
    for (uint32_t i = 0; i < count; i++) {
        struct timed_queue *queue = timed_queue_of_event(invocation, events[i]);
        if (!queue || !queue->is_profiled)
            continue;
        if (queue != collection.queue) {
            collect(&collection, TIMED_QUEUE_PATIENCE, &latest);
            collection.queue = queue;
            latest.device_ns = 0;
        }
        uint64_t end_ns = instant(queue, events[i], CL_PROFILING_COMMAND_END);
        latest.device_ns = GREATER(latest.device_ns, end_ns);
    }
    collect(&collection, TIMED_QUEUE_PATIENCE, &latest);
}

static DECODER(queue_retained)
{
    struct timed_queue *queue = timed_queue_of(argument(invocation, 1));
    if (queue && timing_succeeded(invocation))
        queue->references++;
}

/* An event of ours would keep the queue and its context alive past the program's last release. */
static DECODER(queue_release)
{
    struct timed_queue *queue = timed_queue_of(argument(invocation, 1));
    if (!queue || !queue->references || --queue->references)
        return;
    timed_queue_collect(queue, invocation->sink);
    if (!lock_try(&queue->collector, TIMED_QUEUE_PATIENCE))
        return;
    orphans_adopt(queue, invocation);
    backlog_free(&queue->backlog);
    lock_give(&queue->collector);
}

const struct timing opencl_command_timing = {ask_for_event, keep_event};
const struct timing opencl_wait_timing = {NULL, waited};
const struct timing opencl_events_wait_timing = {NULL, events_waited};
const struct timing opencl_queue_retain_timing = {NULL, queue_retained};
const struct timing opencl_queue_release_timing = {queue_release, NULL};
