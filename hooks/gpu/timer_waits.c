/* Collects when the host has learnt that work is done, which also bounds that work's end. */
#include "hooks/gpu/timer_state.h"

/* The host's events: {the key of the stream that it was last recorded on, when} */
static struct handle_map recorded;

#define ANY_STREAM UINT64_MAX

uint64_t timer_stream_key(const struct call *call, const struct function *function)
{
    uint64_t key = place_bits(FIELD_STREAM, call_get(call, FIELD_STREAM, UINT64_MAX)) |
                   place_bits(FIELD_DEVICE, call_get(call, FIELD_DEVICE, NO_DEVICE));
    uint8_t vendor = function->runtime->vendor;
    bool is_default = gpu_is_default_stream(vendor, call_get(call, FIELD_STREAM, 0));
    return key | (uint64_t)vendor << 16 | (is_default ? gpu_currents[vendor].now.context : 0);
}

void lane_note_wait(struct context *context, struct timed_stream *lane, struct wait wait)
{
    if (!lock_take(&context->pool))
        return;
    if (!lane->waits[0].end)
        lane->waits[0] = wait;
    if (wait.start >= lane->waits[1].start)
        lane->waits[1] = wait;
    lock_give(&context->pool);
}

/* The wait is noted even if the runtime cannot be asked now. */
static void collect(struct invocation *invocation, const struct library *library,
                    struct context *context, uint64_t stream, uint64_t queued_before)
{
    bool has_work = false;
    for (struct timed_stream *lane = NULL; (lane = lane_next(context, lane));) {
        has_work = true;
        if (stream == ANY_STREAM || atomic_load(&lane->stream) == stream)
            lane_note_wait(context, lane,
                           (struct wait){queued_before, timing_call_end(invocation)});
    }
    struct visit visit;
    if (has_work && visit_begin(&visit, library, invocation->sink, false)) {
        context_collect(context, &visit, PATIENCE_AT_WAITS);
        visit_end(&visit);
    }
}

struct timed_stream *context_lane(struct context *context, uint64_t stream)
{
    for (struct timed_stream *lane = NULL; (lane = lane_next(context, lane));)
        if (atomic_load(&lane->stream) == stream)
            return lane;
    return NULL;
}

/* A stream with no work of its own may have waited for the others of its device. */
static void collect_stream(struct invocation *invocation, const struct function *function,
                           uint64_t stream, uint64_t queued_before)
{
    const struct library *library = timer_library(invocation, function);
    uint64_t device = work_place(&(struct work){{0, stream}}, FIELD_DEVICE) - 1;
    for (struct context *context = NULL; (context = context_next(context));)
        if (atomic_load(&context->library) == library && library &&
            atomic_load(&context->device) == device)
            collect(invocation, library, context, stream, queued_before);
}

/* Returns whether the wait succeeded. */
static bool tell_tracer(struct invocation *invocation, const struct function *function)
{
    if (timer_succeeded(invocation) && tracer_of(function))
        tracer_of(function)->waited(invocation, function);
    return timer_succeeded(invocation);
}

DECODER(timer_stream_waited)
{
    if (tell_tracer(invocation, function))
        collect_stream(invocation, function, timer_stream_key(invocation->call, function),
                       invocation->call->start);
}

DECODER(timer_event_waited)
{
    struct handle_value event;
    if (tell_tracer(invocation, function) &&
        handle_map_get(&recorded, argument(invocation, 1), &event))
        collect_stream(invocation, function, event.first,
                       LESSER(event.second, invocation->call->start));
}

/* `handle` is 0 for the thread's context. */
static void collect_context(struct invocation *invocation, const struct function *function,
                            uint64_t handle)
{
    const struct library *library = timer_library(invocation, function);
    if (!tell_tracer(invocation, function) || !library)
        return;
    if (library->api->contexts_are_devices) {
        handle = gpu_device(function->runtime);
    } else if (!handle) {
        struct visit visit;
        if (!visit_begin(&visit, library, invocation->sink, false))
            return;
        visit_current(&visit, &handle);
        visit_end(&visit);
    }
    for (struct context *context = NULL; (context = context_next(context));)
        if (atomic_load(&context->library) == library && atomic_load(&context->handle) == handle)
            collect(invocation, library, context, ANY_STREAM, invocation->call->start);
}

static DECODER(context_waited)
{
    collect_context(invocation, function, function->arguments == 1 ? argument(invocation, 1) : 0);
}

static DECODER(current_context_waited)
{
    collect_context(invocation, function, 0);
}

static DECODER(event_recorded)
{
    if (timer_succeeded(invocation))
        handle_map_create(&recorded, argument(invocation, 1),
                          (struct handle_value){timer_stream_key(invocation->call, function),
                                                invocation->call->start});
}

static DECODER(event_destroy)
{
    handle_map_forget(&recorded, argument(invocation, 1));
}

const struct timing timing_of_stream_wait = {NULL, timer_stream_waited};
const struct timing timing_of_context_wait = {NULL, context_waited};
const struct timing timing_of_current_context_wait = {NULL, current_context_waited};
const struct timing timing_of_event_wait = {NULL, timer_event_waited};
const struct timing timing_of_event_record = {NULL, event_recorded};
const struct timing timing_of_event_destroy = {event_destroy, NULL};
