/* Gives each function its steps, and collects before a stream, a context or the process ends. */
#include "hooks/gpu/timer_state.h"

#define EVERY_HANDLE UINT64_MAX

static DECODER(stream_destroy)
{
    const struct library *library = timer_library(invocation, function);
    uint64_t stream = timer_stream_key(invocation->call, function);
    for (struct context *context = NULL; (context = context_next(context));) {
        struct visit visit;
        if (atomic_load(&context->library) != library || !context_lane(context, stream))
            continue;
        bool is_visiting = visit_begin(&visit, library, invocation->sink, true);
        if (is_visiting)
            context_collect(context, &visit, PATIENCE_AT_WAITS);
        struct timed_stream *lane =
            library->api->streams_end_work ? context_lane(context, stream) : NULL;
        if (lane)
            context_drop_lane(context, lane, is_visiting ? &visit : NULL);
        if (is_visiting)
            visit_end(&visit);
    }
}

static DECODER(stream_destroyed)
{
    if (timer_succeeded(invocation))
        timer_capture_over(function, argument(invocation, 1));
}

const struct timing timing_of_stream_destroy = {stream_destroy, stream_destroyed};

/* With no invocation, the events are dead already. */
static void close_contexts(struct invocation *invocation, const struct function *function,
                           uint64_t device, uint64_t handle)
{
    if (invocation && tracer_of(function))
        tracer_of(function)->context_ends(invocation, function);
    for (struct context *context = NULL; (context = context_next(context));) {
        const struct library *library = atomic_load(&context->library);
        if (!library || library->runtime->vendor != function->runtime->vendor ||
            (device != EVERY_DEVICE && atomic_load(&context->device) != device) ||
            (handle != EVERY_HANDLE && atomic_load(&context->handle) != handle))
            continue;
        struct visit visit;
        if (!invocation || !timer_is_loaded(library, invocation->linker) ||
            !visit_begin(&visit, library, invocation->sink, true)) {
            context_close(context, NULL);
            continue;
        }
        context_collect(context, &visit, LOCK_FOREVER);
        bool is_usable =
            !atomic_load(&context->is_broken) && visit_enter(&visit, atomic_load(&context->handle));
        context_close(context, is_usable ? &visit : NULL);
        visit_end(&visit);
    }
}

void timer_device_ends(struct invocation *invocation, const struct function *function,
                       uint64_t device)
{
    close_contexts(invocation, function, device, EVERY_HANDLE);
}

void timer_device_ended(const struct function *function, uint64_t device)
{
    close_contexts(NULL, function, device, EVERY_HANDLE);
}

static DECODER(context_destroy)
{
    close_contexts(invocation, function, EVERY_DEVICE, argument(invocation, 1));
}

const struct timing timing_of_context_destroy = {context_destroy, NULL};

static DECODER(device_reset)
{
    timer_device_ends(invocation, function,
                      function->arguments ? (uint32_t)argument(invocation, 1)
                                          : gpu_device(function->runtime));
}

const struct timing timing_of_device_reset = {device_reset, NULL};

static const struct timing *timing_for(const struct function *function)
{
    const char *name = function->label ? function->label : function->name;
    const struct timing *timing =
        timing_named(event_apis[function->runtime->vendor]->functions, name);
    if (timing)
        return timing;
    bool is_work = timing_is_wanted(function) || function->category == CATEGORY_COLLECTIVE;
    if (!is_work || function->runtime->is_timed_below)
        return NULL;
    const struct tracer *tracer = tracer_of(function);
    return tracer && name ? tracer->timing_for(name) : &timing_of_work;
}

/* The events stay: other threads may still be at work. */
static void drain(struct span_sink *sink, const struct linker *linker)
{
    for (size_t i = 0; i < VENDOR_COUNT; i++)
        if (event_apis[i]->tracer)
            event_apis[i]->tracer->drain(sink, linker);
    for (struct context *context = NULL; (context = context_next(context));) {
        const struct library *library = atomic_load(&context->library);
        struct visit visit;
        if (lane_next(context, NULL) && library && timer_is_loaded(library, linker) &&
            visit_begin(&visit, library, sink, false)) {
            context_collect(context, &visit, PATIENCE_AT_WAITS);
            visit_end(&visit);
        }
    }
}

static void forget(void)
{
    timer_forget_contexts();
    timer_forget_captures();
    for (size_t i = 0; i < VENDOR_COUNT; i++)
        if (event_apis[i]->tracer)
            event_apis[i]->tracer->forget();
}

/* The same library may come back at the same addresses, and would not know our events. */
static void unload(uintptr_t start, uintptr_t end)
{
    for (struct context *context = NULL; (context = context_next(context));)
        if (library_lies_in(atomic_load(&context->library), start, end))
            context_close(context, NULL);
    timer_forget_libraries(start, end);
}

const struct timer gpu_timer = {timing_for, drain, forget, unload};
