/* Keeps the timed queues, and says which of OpenCL's functions take part in timing. */
#include "hooks/opencl/decoders.h"
#include "hooks/opencl/timed_queue.h"

static struct handle_map queues; /* {its struct timed_queue} */
static struct timed_queue *_Atomic first_queue;

struct timed_queue *timed_queues(void)
{
    return atomic_load(&first_queue);
}

struct timed_queue *timed_queue_of(uint64_t handle)
{
    return (struct timed_queue *)handle_map_first(&queues, handle);
}

struct timed_queue *timed_queue_of_event(const struct invocation *invocation, uint64_t event)
{
    static struct handle_map getters; /* a real function: {clGetEventInfo beside it} */
    uintptr_t get = handle_map_first(&getters, invocation->real);
    if (!get && (get = opencl_sibling(invocation, "clGetEventInfo")))
        handle_map_create(&getters, invocation->real, (struct handle_value){get, 0});
    return event ? timed_queue_of(opencl_info(get, event, CL_EVENT_COMMAND_QUEUE)) : NULL;
}

static struct timed_queue *allocate(void)
{
    static struct timed_queue *block;
    static size_t left;
    if (!tables_lock())
        return NULL;
    if (!left && (block = pages_map(PAGES_UNIT)))
        left = PAGES_UNIT / sizeof(*block);
    struct timed_queue *queue = left ? &block[--left] : NULL;
    if (queue) {
        queue->next = timed_queues();
        atomic_store(&first_queue, queue);
    }
    tables_unlock();
    return queue;
}

static void reset(struct timed_queue *queue)
{
    backlog_free(&queue->backlog);
    queue->clock = (struct device_clock){0};
    queue->last = (struct bound){0};
    queue->wait_count = 0;
}

void timed_queue_create(const struct invocation *invocation, uint64_t handle, uint64_t properties,
                        enum event_change change)
{
    struct timed_queue *queue = timed_queue_of(handle);
    if (!queue && !(queue = allocate()))
        return;
    reset(queue);
    queue->get_times = (info_function *)opencl_sibling(invocation, "clGetEventProfilingInfo");
    queue->get_event = (info_function *)opencl_sibling(invocation, "clGetEventInfo");
    queue->retain_event = (event_function *)opencl_sibling(invocation, "clRetainEvent");
    queue->release_event = (event_function *)opencl_sibling(invocation, "clReleaseEvent");
    queue->is_profiled = (change || properties & CL_QUEUE_PROFILING_ENABLE) && queue->get_times &&
                         queue->get_event && queue->retain_event && queue->release_event;
    queue->is_in_order = !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    queue->change = change;
    queue->references = 1;
    handle_map_create(&queues, handle, (struct handle_value){(uintptr_t)queue, 0});
}

static const struct timing *timing_for(const struct function *function)
{
    static const struct named_timing named[] = {
        {"clCreateCommandQueue", &opencl_queue_timing},
        {"clCreateCommandQueueWithProperties", &opencl_listed_queue_timing},
        {"clCreateCommandQueueWithPropertiesKHR", &opencl_listed_queue_timing},
        {"clGetCommandQueueInfo", &opencl_queue_info_timing},
        {"clSetCommandQueueProperty", &opencl_queue_property_timing},
        {"clRetainCommandQueue", &opencl_queue_retain_timing},
        {"clReleaseCommandQueue", &opencl_queue_release_timing},
        {"clGetEventProfilingInfo", &opencl_event_times_timing},
        {"clGetEventInfo", &opencl_event_info_timing},
        {"clWaitForEvents", &opencl_events_wait_timing},
        {"clFinish", &opencl_wait_timing},
        {0}};
    const struct timing *timing = timing_named(named, function->name);
    if (timing)
        return timing;
    return timing_is_wanted(function) ? &opencl_command_timing
           : function->blocking       ? &opencl_wait_timing
                                      : NULL;
}

static void drain(struct span_sink *sink, const struct linker *linker)
{
    for (struct timed_queue *queue = timed_queues(); queue; queue = queue->next) {
        uintptr_t release = (uintptr_t)queue->release_event;
        if (!backlog_is_empty(&queue->backlog) &&
            linker->sibling(release, "clReleaseEvent") == release)
            timed_queue_collect(queue, sink);
    }
    orphans_collect(sink, true);
}

static void forget(void)
{
    for (struct timed_queue *queue = timed_queues(); queue; queue = queue->next) {
        reset(queue);
        lock_give(&queue->collector);
    }
    orphans_forget();
}

/* What is pending can no longer be asked for, and a later queue may get the same handle. */
static void unload(uintptr_t start, uintptr_t end)
{
    for (struct timed_queue *queue = timed_queues(); queue; queue = queue->next) {
        if ((uintptr_t)queue->release_event - start >= end - start)
            continue;
        queue->is_profiled = false;
        reset(queue);
    }
}

const struct timer opencl_timer = {timing_for, drain, forget, unload};
