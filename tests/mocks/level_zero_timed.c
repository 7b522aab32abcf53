/*
 * A Level Zero driver whose devices take a microsecond for each group of a kernel and each byte of
 * a copy or fill. It ends the process at whatever Intel's driver would answer with a hang, a crash
 * or a wrong time.
 */
/* lint: -I/usr/include/level_zero */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tests/mocks/level_zero.h"
#include "tests/mocks/level_zero_tables.h"

#define NEVER INT64_MAX
#define NEW(type, ...) memcpy(malloc(sizeof(type)), &(type){__VA_ARGS__}, sizeof(type))

/* The device and its one sub-device, whose counter has another rate and origin. */
static struct _ze_device_handle_t {
    int64_t hertz;
} devices[] = {{19200000}, {12500000}};

struct _ze_context_handle_t {
    int profilers_pools;
    bool is_dead;
};

struct _ze_command_list_handle_t {
    ze_device_handle_t device;
    bool is_in_order, is_synchronous, records;
    int64_t free_at;
    ze_event_handle_t recorded; /* the event of a regular list's one kernel */
};

struct _ze_event_pool_handle_t {
    ze_context_handle_t context;
    uint32_t flags;
    bool is_counter, is_profilers, is_dead;
    int events;
};

struct _ze_event_handle_t {
    ze_event_pool_handle_t pool;
    int64_t signalled_at;
    ze_device_handle_t device;
    int64_t start, end;
    bool is_dead, spins, has_output;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int64_t origin;
static pid_t owner;
static bool is_capturing;

static void require(bool condition, const char *fault)
{
    if (condition)
        return;
    (void)fprintf(stderr, "%s\n", fault);
    _exit(99);
}

static int64_t setting(const char *name, int64_t otherwise)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : otherwise;
}

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    int64_t ns = time.tv_sec * 1000000000 + time.tv_nsec;
    origin = origin ? origin : ns;
    ns -= origin;
    return ns + ns * setting("MOCK_PPM", 0) / 1000000;
}

/* Its low 32 bits wrap around 20 ms after it is first read. */
static uint64_t counter(ze_device_handle_t device, int64_t ns, int64_t bits)
{
    uint64_t count = ((uint64_t)(device - devices + 5) << 32) +
                     (uint64_t)((ns - 20000000) * device->hertz / 1000000000);
    return bits < 64 ? count & ((1UL << bits) - 1) : count;
}

static ze_result_t wait_until(int64_t end)
{
    require(end != NEVER, "a wait that never ends");
    pthread_mutex_unlock(&mutex);
    for (int64_t left; (left = end - now()) > 0;)
        if (left > 400000)
            usleep((useconds_t)(left - 300000) / 1000);
    pthread_mutex_lock(&mutex);
    return ZE_RESULT_SUCCESS;
}

static ze_event_handle_t alive(ze_event_handle_t event)
{
    require(!event->is_dead && !event->pool->is_dead && !event->pool->context->is_dead, "dead");
    return event;
}

static ze_event_handle_t idle(ze_event_handle_t event)
{
    bool is_busy = alive(event)->signalled_at != NEVER && event->signalled_at > now();
    require(!is_busy || !event->pool->is_profilers, "the device still has the event");
    return event;
}

static ze_result_t status(ze_event_handle_t event, bool may_spin)
{
    require(alive(event)->pool->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE, "not visible");
    bool has_ended = event->signalled_at <= now();
    require(has_ended || !may_spin || !event->spins, "a query that spins");
    return has_ended ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

enum command { SIGNAL, BARRIER, TRANSFER, KERNEL, PRINTING_KERNEL };

static ze_result_t append(ze_command_list_handle_t list, enum command command, uint64_t us,
                          ze_event_handle_t event, uint32_t waits, ze_event_handle_t *awaited)
{
    if (command >= TRANSFER && !us)
        return ZE_RESULT_ERROR_INVALID_SIZE;
    if (event && alive(event)->pool->is_counter && !list->is_in_order)
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    if (event && event->pool->is_counter && getenv("MOCK_NO_COUNTERS"))
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    if (event && event->pool->is_profilers)
        require(!list->records && !is_capturing && event->signalled_at == NEVER, "a bad event");
    require(command != SIGNAL || list->is_in_order, "signalled before the work has ended");
    list->recorded = event;
    if (list->records || is_capturing)
        return ZE_RESULT_SUCCESS;
    int64_t start = now();
    if ((list->is_in_order || command == BARRIER) && list->free_at > start)
        start = list->free_at;
    for (uint32_t i = 0; i < waits; i++)
        start = awaited[i]->signalled_at > start ? awaited[i]->signalled_at : start;
    int64_t end = start + (int64_t)us * 1000;
    list->free_at = end > list->free_at ? end : list->free_at;
    /* An ordinary event that was not reset stays signalled, with its old times. */
    if (event && (event->pool->is_counter || event->signalled_at == NEVER)) {
        bool has_times = event->pool->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
        *event = (struct _ze_event_handle_t){event->pool,
                                             end,
                                             list->device,
                                             start,
                                             end,
                                             .spins = command >= KERNEL && has_times &&
                                                      list->is_in_order,
                                             .has_output = command == PRINTING_KERNEL};
    }
    return list->is_synchronous ? wait_until(end) : ZE_RESULT_SUCCESS;
}

static ze_result_t describe_device(ze_device_handle_t device, ze_device_properties_t *properties)
{
    bool is_new = properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
    const char *age = getenv("MOCK_OLD");
    properties->timerResolution =
        (uint64_t)(is_new && !age ? device->hertz : 1000000000 / device->hertz);
    properties->kernelTimestampValidBits = (uint32_t)setting("MOCK_BITS", 32);
    properties->timestampValidBits = setting("MOCK_BITS", 32) == 64 ? 64 : 36;
    bool refuses = is_new && age && strcmp(age, "refuses") == 0;
    return refuses ? ZE_RESULT_ERROR_INVALID_ARGUMENT : ZE_RESULT_SUCCESS;
}

static ze_result_t create_pool(ze_context_handle_t context, const ze_event_pool_desc_t *asked,
                               ze_event_pool_handle_t *made)
{
    bool has_times = asked->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
    bool is_profilers = asked->count != HOSTS_POOL_SIZE;
    if (has_times && (getenv("MOCK_NO_TIMES") || asked->flags & ZE_EVENT_POOL_FLAG_IPC))
        return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    context->profilers_pools += is_profilers;
    *made = NEW(struct _ze_event_pool_handle_t, context, asked->flags, asked->pNext, is_profilers);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t create_event(ze_event_pool_handle_t pool, ze_event_handle_t *made)
{
    pool->events++;
    *made = NEW(struct _ze_event_handle_t, pool, NEVER);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t await_event(ze_event_handle_t event, uint64_t timeout)
{
    require(!timeout || !event->pool->is_profilers, "the profiler waits");
    ze_result_t result = timeout ? wait_until(alive(event)->signalled_at) : status(event, false);
    if (result == ZE_RESULT_SUCCESS && event->has_output) {
        event->has_output = false;
        puts("from the kernel");
    }
    return result;
}

/* The context's own times stand still while others have their turns. */
static ze_result_t tell_times(ze_event_handle_t event, ze_kernel_timestamp_result_t *times)
{
    require(alive(event)->pool->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, "it has no times");
    if (status(event, true) != ZE_RESULT_SUCCESS)
        return ZE_RESULT_NOT_READY;
    int64_t bits = setting("MOCK_BITS", 32);
    *times = (ze_kernel_timestamp_result_t){
        {counter(event->device, event->start, bits), counter(event->device, event->end, bits)},
        {7, 8}};
    return ZE_RESULT_SUCCESS;
}

static ze_result_t one(uint32_t *count, void *handles, void *handle)
{
    *count = handle != NULL;
    if (handles && handle)
        *(void **)handles = handle;
    return ZE_RESULT_SUCCESS;
}

/* One function a row: its name, parameters, and expressions of which the last is the result. */
#define MOCK(name, parameters, ...)                                                                \
    static ze_result_t name parameters                                                             \
    {                                                                                              \
        pthread_mutex_lock(&mutex);                                                                \
        require(!owner || owner == getpid(), "called in a forked child");                          \
        ze_result_t result = (ze_result_t)(__VA_ARGS__);                                           \
        pthread_mutex_unlock(&mutex);                                                              \
        return result;                                                                             \
    }
#define LIST ze_command_list_handle_t list
#define CONTEXT ze_context_handle_t context
#define DEVICE ze_device_handle_t device
#define EVENT ze_event_handle_t event
#define POOL ze_event_pool_handle_t pool
#define EVENTS EVENT, uint32_t waits, ze_event_handle_t *awaited
#define APPEND(command, us) append(list, command, us, event, waits, awaited)

/* clang-format off */
MOCK(init, (ze_init_flags_t flags), owner = getpid(), 0)
MOCK(drivers, (uint32_t *count, ze_driver_handle_t *all), one(count, all, &owner))
MOCK(properties, (ze_driver_handle_t driver, ze_driver_properties_t *p), 0)
MOCK(extensions, (ze_driver_handle_t driver, uint32_t *count, ze_driver_extension_properties_t *p), one(count, p, NULL))
MOCK(roots, (ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *all), one(count, all, devices))
MOCK(parts, (DEVICE, uint32_t *count, ze_device_handle_t *all), one(count, all, devices + 1))
MOCK(describe, (DEVICE, ze_device_properties_t *p), describe_device(device, p))
MOCK(read_clocks, (DEVICE, uint64_t *host, uint64_t *count), *host = 1,
     *count = counter(device, now(), setting("MOCK_BITS", 32) == 64 ? 64 : 36),
     getenv("MOCK_NO_CLOCK") ? ZE_RESULT_ERROR_UNSUPPORTED_FEATURE : 0)
MOCK(new_context, (ze_driver_handle_t driver, const ze_context_desc_t *d, ze_context_handle_t *made),
     *made = NEW(struct _ze_context_handle_t, 0), 0)
MOCK(end_context, (CONTEXT), context->is_dead = true,
     context->profilers_pools ? ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE : 0)
MOCK(new_immediate, (CONTEXT, DEVICE, const ze_command_queue_desc_t *d, ze_command_list_handle_t *made),
     *made = NEW(struct _ze_command_list_handle_t, device, d->flags & IN_ORDER, d->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS), 0)
MOCK(new_list, (CONTEXT, DEVICE, const ze_command_list_desc_t *d, ze_command_list_handle_t *made),
     *made = NEW(struct _ze_command_list_handle_t, device, .records = true), 0)
MOCK(await_list, (LIST, uint64_t timeout), wait_until(list->free_at))
MOCK(end_list, (LIST), wait_until(list->free_at))
MOCK(new_queue, (CONTEXT, DEVICE, const ze_command_queue_desc_t *d, ze_command_queue_handle_t *made),
     *made = NEW(struct _ze_command_list_handle_t, device), 0)
MOCK(execute, (ze_command_queue_handle_t queue, uint32_t count, ze_command_list_handle_t *lists, ze_fence_handle_t fence),
     append((void *)queue, KERNEL, 777, lists[0]->recorded, 0, NULL))
MOCK(await_queue, (ze_command_queue_handle_t queue, uint64_t timeout), 0)
MOCK(new_module, (CONTEXT, DEVICE, const ze_module_desc_t *d, ze_module_handle_t *made, ze_module_build_log_handle_t *log),
     *made = (void *)devices, 0)
MOCK(new_kernel, (ze_module_handle_t module, const ze_kernel_desc_t *d, ze_kernel_handle_t *made), *made = (void *)module, 0)
MOCK(launch, (LIST, ze_kernel_handle_t kernel, const ze_group_count_t *groups, EVENTS),
     APPEND(groups->groupCountY == PRINTS ? PRINTING_KERNEL : KERNEL, groups->groupCountX))
MOCK(copy, (LIST, void *to, const void *from, size_t size, EVENTS), APPEND(TRANSFER, size))
MOCK(copy_region, (LIST, void *to, const ze_copy_region_t *a, uint32_t row_a, uint32_t slice_a,
     const void *from, const ze_copy_region_t *b, uint32_t row_b, uint32_t slice_b, EVENTS), APPEND(TRANSFER, b->width))
MOCK(fill, (LIST, void *to, const void *pattern, size_t pattern_size, size_t size, EVENTS), APPEND(TRANSFER, size))
MOCK(barrier, (LIST, EVENTS), APPEND(BARRIER, 0))
MOCK(signal_later, (LIST, EVENT), append(list, SIGNAL, 0, event, 0, NULL))
MOCK(reset_later, (LIST, EVENT), alive(event)->signalled_at = NEVER, 0)
MOCK(new_pool, (CONTEXT, const ze_event_pool_desc_t *d, uint32_t count, ze_device_handle_t *all, ze_event_pool_handle_t *made),
     create_pool(context, d, made))
MOCK(pool_flags, (POOL, uint32_t *flags), *flags = pool->flags, 0)
MOCK(end_pool, (POOL), require(!pool->is_profilers || !pool->events, "events were leaked"),
     pool->is_dead = true, pool->context->profilers_pools -= pool->is_profilers, 0)
MOCK(new_event, (POOL, const ze_event_desc_t *d, ze_event_handle_t *made), create_event(pool, made))
MOCK(new_counter, (CONTEXT, DEVICE, const ze_event_pool_desc_t *d, ze_event_handle_t *made),
     create_event(NEW(struct _ze_event_pool_handle_t, context,
                      ZE_EVENT_POOL_FLAG_HOST_VISIBLE | (d->flags & COUNTER_TIMES ? ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP : 0), true), made))
MOCK(end_event, (EVENT), idle(event)->is_dead = true, event->pool->events--, 0)
MOCK(reset, (EVENT), idle(event)->signalled_at = NEVER, event->spins = false, 0)
MOCK(signal_now, (EVENT), alive(event)->signalled_at = event->start = event->end = now(), 0)
MOCK(query, (EVENT), status(event, true))
MOCK(await, (EVENT, uint64_t timeout), await_event(event, timeout))
MOCK(times, (EVENT, ze_kernel_timestamp_result_t *told), tell_times(event, told))
MOCK(capture, (LIST), is_capturing = !is_capturing, 0)
MOCK(extension, (ze_driver_handle_t driver, const char *name, void **found),
     *found = strstr(name, "CounterBased") ? (void *)new_counter : strstr(name, "Capture") ? (void *)capture : NULL,
     *found ? 0 : ZE_RESULT_ERROR_INVALID_ARGUMENT)
/* clang-format on */

TABLE(Global, global, , t->pfnInit = init)
TABLE(Driver, driver, , t->pfnGet = drivers, t->pfnGetProperties = properties,
      t->pfnGetExtensionProperties = extensions, t->pfnGetExtensionFunctionAddress = extension)
TABLE(Device, device, , t->pfnGet = roots, t->pfnGetSubDevices = parts,
      t->pfnGetProperties = describe, t->pfnGetGlobalTimestamps = read_clocks)
TABLE(Context, context, , t->pfnCreate = new_context, t->pfnDestroy = end_context)
TABLE(CommandQueue, command_queue, , t->pfnCreate = new_queue, t->pfnExecuteCommandLists = execute,
      t->pfnSynchronize = await_queue)
TABLE(Module, module, , t->pfnCreate = new_module)
TABLE(Kernel, kernel, , t->pfnCreate = new_kernel)
TABLE(EventPool, event_pool, SINCE(9, 7, pool_flags), t->pfnCreate = new_pool,
      t->pfnDestroy = end_pool)
TABLE(Event, event, , t->pfnCreate = new_event, t->pfnDestroy = end_event, t->pfnHostReset = reset,
      t->pfnHostSignal = signal_now, t->pfnQueryStatus = query, t->pfnHostSynchronize = await,
      t->pfnQueryKernelTimestamp = times)
TABLE(CommandList, command_list, SINCE(6, 28, await_list), t->pfnCreate = new_list,
      t->pfnCreateImmediate = new_immediate, t->pfnDestroy = end_list,
      t->pfnAppendLaunchKernel = launch, t->pfnAppendMemoryCopy = copy,
      t->pfnAppendMemoryCopyRegion = copy_region, t->pfnAppendMemoryFill = fill,
      t->pfnAppendBarrier = barrier, t->pfnAppendSignalEvent = signal_later,
      t->pfnAppendEventReset = reset_later)
