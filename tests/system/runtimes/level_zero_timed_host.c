/* Runs the part that its argument names on the timed mock, and prints each status but success. */
/* lint: -I/usr/include/level_zero */
#include <dlfcn.h>
#include <level_zero/ze_api.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "preload/acceltap.h"
#include "tests/mocks/level_zero.h"

#define TELL(call) tell(#call, call)
#define VISIBLE ZE_EVENT_POOL_FLAG_HOST_VISIBLE
#define TIMES ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP

/* Work that is still running whatever the machine's load, in microseconds. */
#define ENDLESS 100000000

typedef ze_command_list_handle_t list_t;
typedef ze_event_handle_t event_t;

static ze_driver_handle_t driver;
static ze_device_handle_t device;
static ze_context_handle_t context;
static ze_event_pool_handle_t pool; /* the latest */
static ze_kernel_handle_t kernel;
static list_t ordered, unordered;

static void tell(const char *call, ze_result_t status)
{
    if (status != ZE_RESULT_SUCCESS)
        printf("%s: %x\n", call, status);
}

static list_t new_list(ze_device_handle_t on, uint32_t flags, ze_command_queue_mode_t mode)
{
    list_t list;
    ze_command_queue_desc_t description = {.flags = flags, .mode = mode};
    TELL(zeCommandListCreateImmediate(context, on, &description, &list));
    return list;
}

static event_t pooled(uint32_t flags, const void *next)
{
    event_t event;
    ze_event_pool_desc_t description = {.pNext = next, .flags = flags, .count = HOSTS_POOL_SIZE};
    TELL(zeEventPoolCreate(context, &description, 0, NULL, &pool));
    TELL(zeEventCreate(pool, &(ze_event_desc_t){0}, &event));
    return event;
}

static void *extension(const char *name)
{
    void *found = NULL;
    TELL(zeDriverGetExtensionFunctionAddress(driver, name, &found));
    return found;
}

static event_t counter(const char *creator, uint32_t flags)
{
    event_t event;
    ze_result_t (*create)(void *, void *, ze_event_pool_desc_t *, event_t *) = extension(creator);
    TELL(create(context, device, &(ze_event_pool_desc_t){.flags = flags}, &event));
    return event;
}

static event_t intels_counter(uint32_t flags)
{
    return counter("zexCounterBasedEventCreate2", COUNTER_VISIBLE | flags);
}

static void launch(list_t list, uint32_t us, event_t event)
{
    TELL(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){us, 1, 1}, event, 0,
                                         NULL));
}

static void await(event_t event)
{
    TELL(zeEventHostSynchronize(event, UINT64_MAX));
}

static void finish(list_t list)
{
    event_t event = pooled(VISIBLE, NULL);
    TELL(zeCommandListAppendBarrier(list, event, 0, NULL));
    await(event);
}

static void run(list_t list, uint32_t us, event_t event)
{
    launch(list, us, event);
    await(event);
}

/* No exit handler collects what is left. */
static void die(void)
{
    (void)fflush(stdout);
    (void)raise(SIGKILL);
}

static void kinds(void)
{
    ze_copy_region_t row = {.width = 70, .height = 1};
    launch(ordered, 30000, NULL);
    TELL(zeCommandListAppendMemoryCopy(ordered, "", "", 300, NULL, 0, NULL));
    TELL(zeCommandListAppendMemoryFill(ordered, "", "", 1, 40, NULL, 0, NULL));
    TELL(zeCommandListAppendMemoryCopyRegion(ordered, "", &row, 0, 0, "", &row, 0, 0, NULL, 0,
                                             NULL));
    launch(ordered, 0, NULL);
    launch(unordered, 2000, NULL);
    launch(unordered, 500, NULL);
    finish(ordered);
    finish(unordered);
    die();
}

static void sub_device(void)
{
    ze_device_handle_t part;
    TELL(zeDeviceGetSubDevices(device, &(uint32_t){1}, &part));
    launch(new_list(part, 0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS), 25000, NULL);
    die();
}

static void delayed(void)
{
    launch(ordered, 60000, NULL);
    launch(ordered, 100, NULL);
    usleep(120000);
    finish(ordered);
}

static void drifting(void)
{
    for (int round = 0; round < 4; round++) {
        launch(ordered, 30000, NULL);
        for (int i = 0; i < 20; i++)
            launch(ordered, 20, NULL);
        finish(ordered);
    }
}

static void ordinary(void)
{
    for (int i = 0; i < 2; i++) {
        list_t list = i ? ordered : unordered;
        event_t event = pooled(VISIBLE, NULL);
        run(list, 100, event);
        TELL(zeEventHostReset(event));
        launch(list, 200, event);
        while (zeEventQueryStatus(event) == ZE_RESULT_NOT_READY) {
        }
    }
    launch(unordered, 300, pooled(0, NULL));
    finish(unordered);
    die();
}

/* The host learns by other means that the work has ended. */
static void unseen_ends(void)
{
    event_t events[3];
    for (uint32_t i = 0; i < 3; i++) {
        launch(unordered, 1000 + i, events[i] = pooled(VISIBLE, NULL));
        usleep(3000);
        TELL(i == 0   ? zeEventHostReset(events[i])
             : i == 1 ? zeEventDestroy(events[i])
                      : zeEventPoolDestroy(pool));
    }
    run(unordered, 50, events[0]);
}

static void behind_many(void)
{
    for (int i = 0; i < 100; i++)
        launch(unordered, ENDLESS, NULL);
    run(unordered, 100, pooled(VISIBLE, NULL));
    die();
}

static void not_reset(void)
{
    event_t event = pooled(VISIBLE, NULL);
    run(unordered, 100, event);
    run(unordered, 200, event);
    run(ordered, ENDLESS, event);
}

static void reset_on_device(void)
{
    event_t event = pooled(VISIBLE, NULL);
    launch(unordered, ENDLESS, event);
    TELL(zeCommandListAppendEventReset(unordered, event));
    run(unordered, 200, event);
}

static void signalled_by_host(void)
{
    event_t event = pooled(VISIBLE, NULL);
    launch(unordered, ENDLESS, event);
    TELL(zeEventHostSignal(event));
}

static void other_wait(void)
{
    ze_command_queue_handle_t queue;
    TELL(zeCommandQueueCreate(context, device, &(ze_command_queue_desc_t){0}, &queue));
    launch(unordered, 100, NULL);
    usleep(1000);
    TELL(zeCommandQueueSynchronize(queue, UINT64_MAX));
    die();
}

static void counters(void)
{
    ze_base_desc_t counting = {(ze_structure_type_t)TYPE_COUNTER_POOL, NULL};
    event_t events[] = {intels_counter(0), pooled(VISIBLE, &counting)};
    for (int i = 0; i < 2; i++) {
        launch(ordered, 3000, events[i]);
        run(ordered, 200, events[i]);
    }
    launch(unordered, 5, events[0]);
    die();
}

static void counter_refused(void)
{
    launch(ordered, 5, intels_counter(0));
}

static void unknown_event(void)
{
    event_t event = counter("zexCounterBasedOfTomorrow", COUNTER_TIMES);
    ze_kernel_timestamp_result_t times;
    run(ordered, 100, event);
    TELL(zeEventQueryKernelTimestamp(event, &times));
    printf("%d\n", times.global.kernelEnd != times.global.kernelStart);
}

static void hosts_times(void)
{
    event_t events[] = {pooled(VISIBLE | TIMES, NULL), intels_counter(COUNTER_TIMES)};
    for (int i = 0; i < 2; i++) {
        ze_kernel_timestamp_result_t times;
        run(ordered, 1000, events[i]);
        TELL(zeEventQueryKernelTimestamp(events[i], &times));
        printf("%u\n", (uint32_t)(times.global.kernelEnd - times.global.kernelStart + 50) / 100);
    }
}

/* Each event is taken over while its first kernel runs, and then holds another command's times. */
static void taken_over(void)
{
    for (int way = 0; way < 3; way++) {
        event_t event = intels_counter(COUNTER_TIMES);
        list_t other = new_list(device, IN_ORDER, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
        launch(new_list(device, IN_ORDER, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS), ENDLESS, event);
        if (way == 2)
            acceltap_stop();
        if (way == 1)
            TELL(zeCommandListAppendBarrier(other, event, 0, NULL));
        else
            launch(other, 100, event);
        await(event);
    }
}

static void shared(void)
{
    run(ordered, 100, pooled(VISIBLE | ZE_EVENT_POOL_FLAG_IPC, NULL));
    run(unordered, 200, pooled(VISIBLE | ZE_EVENT_POOL_FLAG_IPC, NULL));
    die();
}

static void prints(void)
{
    event_t event = intels_counter(0);
    ze_group_count_t groups = {1, PRINTS, 1};
    TELL(zeCommandListAppendLaunchKernel(ordered, kernel, &groups, NULL, 0, NULL));
    for (int i = 0; i < 3; i++) {
        usleep(2000);
        launch(ordered, 1, NULL);
    }
    TELL(zeCommandListAppendLaunchKernel(ordered, kernel, &groups, event, 0, NULL));
    puts("before the wait");
    await(event);
    puts("after the wait");
}

static void regular(void)
{
    list_t list;
    ze_command_queue_handle_t queue;
    event_t event = pooled(VISIBLE, NULL);
    TELL(zeCommandListCreate(context, device, &(ze_command_list_desc_t){0}, &list));
    TELL(zeCommandQueueCreate(context, device, &(ze_command_queue_desc_t){0}, &queue));
    launch(list, 5, NULL);
    launch(list, 777, event);
    TELL(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    run(unordered, 100, event);
}

static void captured(void)
{
    TELL(((ze_result_t(*)(list_t))extension("zeCommandListBeginGraphCaptureExp"))(ordered));
    launch(ordered, 100, NULL);
    launch(unordered, 200, NULL);
    void *graph = NULL;
    TELL(((ze_result_t(*)(list_t, void **))extension("zeCommandListEndGraphCaptureExp"))(ordered,
                                                                                         &graph));
    launch(ordered, 300, NULL);
    finish(ordered);
}

/* It never waits, and has more launches than a list has events. */
static void steady(void)
{
    for (int i = 0; i < 9000; i++) {
        launch(ordered, 1, NULL);
        launch(unordered, 1, NULL);
        if (i % 1000 == 999)
            usleep(2000);
    }
    usleep(20000);
}

static void deep(void)
{
    for (int i = 0; i < 8300; i++)
        launch(unordered, ENDLESS, NULL);
}

static void ends(void)
{
    launch(ordered, 2000, NULL);
    launch(ordered, 3000, NULL);
    launch(unordered, 100, NULL);
    TELL(zeCommandListDestroy(ordered));
    TELL(zeContextDestroy(context));
    die();
}

static void leaves(void)
{
    launch(ordered, 1000, NULL);
    launch(ordered, ENDLESS, NULL);
    usleep(3000);
    if (fork() == 0) {
        acceltap_mark("so that the child has a trace");
        exit(0);
    }
    int status = -1;
    wait(&status);
    printf("%d\n", status);
}

static void forgotten(void)
{
    launch(ordered, 100, NULL);
    usleep(120000);
}

static void *destroy_each(void *events)
{
    for (int i = 0; i < 2000; i++) {
        event_t event = ((event_t *)events)[i];
        while (zeEventQueryStatus(event) == ZE_RESULT_NOT_READY)
            sched_yield();
        TELL(zeEventDestroy(event));
    }
    return NULL;
}

/* Another thread destroys each event as soon as it is signalled. */
static void threads(void)
{
    static event_t events[2000];
    list_t list = new_list(device, 0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
    pthread_t thread;
    for (int i = 0; i < 2000; i++)
        events[i] = pooled(VISIBLE, NULL);
    pthread_create(&thread, NULL, destroy_each, events);
    for (int i = 0; i < 2000; i++)
        launch(list, 5, events[i]);
    pthread_join(thread, NULL);
}

static void newer_calls(void)
{
    ze_result_t (*get_flags)(void *, uint32_t *) = dlsym(RTLD_DEFAULT, "zeEventPoolGetFlags");
    ze_result_t (*wait_for)(list_t, uint64_t) = dlsym(RTLD_DEFAULT, "zeCommandListHostSynchronize");
    uint32_t flags = 99;
    launch(ordered, 5000, pooled(0, NULL));
    TELL(get_flags(pool, &flags));
    printf("%u\n", flags);
    TELL(wait_for(ordered, UINT64_MAX));
    die();
}

int main(int count, char **arguments)
{
#define PART(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } parts[] = {PART(kinds),
                 PART(sub_device),
                 PART(delayed),
                 PART(drifting),
                 PART(ordinary),
                 PART(unseen_ends),
                 PART(behind_many),
                 PART(not_reset),
                 PART(reset_on_device),
                 PART(signalled_by_host),
                 PART(other_wait),
                 PART(counters),
                 PART(counter_refused),
                 PART(unknown_event),
                 PART(hosts_times),
                 PART(taken_over),
                 PART(shared),
                 PART(prints),
                 PART(regular),
                 PART(captured),
                 PART(steady),
                 PART(deep),
                 PART(ends),
                 PART(leaves),
                 PART(forgotten),
                 PART(threads),
                 PART(newer_calls)};
    TELL(zeInit(0));
    TELL(zeDriverGet(&(uint32_t){1}, &driver));
    TELL(zeDeviceGet(driver, &(uint32_t){1}, &device));
    TELL(zeContextCreate(driver, &(ze_context_desc_t){0}, &context));
    ze_module_handle_t module;
    TELL(zeModuleCreate(context, device, &(ze_module_desc_t){0}, &module, NULL));
    TELL(zeKernelCreate(module, &(ze_kernel_desc_t){.pKernelName = "work"}, &kernel));
    ordered = new_list(device, IN_ORDER, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
    unordered = new_list(device, 0, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
    for (size_t i = 0; count == 2 && i < sizeof(parts) / sizeof(*parts); i++)
        if (strcmp(arguments[1], parts[i].name) == 0) {
            parts[i].run();
            return 0;
        }
    return 2;
}
