/* timed_work PART LIBRARY [LIBRARY ABOVE]: works on the simulated device, under any of its names.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/mocks/timed_device.h"

#define CALL_IN(library, name, ...) call(library, TEXT(name), (word[11]){__VA_ARGS__})
#define CALL(name, ...) CALL_IN(runtime, name, __VA_ARGS__)
#define AT(variable) ((word)(&(variable)))

static const char *path;
static void *runtime, *above;
static const struct mock *device;
static word stream, other;
static _Thread_local bool is_quiet;

/* The output has every status and the last error after it, so it shows any that was changed. */
static int call(void *library, const char *name, const word *a)
{
    int (*function)(word, word, word, word, word, word, word, word, word, word, word) =
        dlsym(library, name);
    device->announce(name);
    int status = function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
    if (!is_quiet)
        printf("%s %d %d\n", name, status, device->errors());
    return status;
}

static void launch(word on, word microseconds)
{
#ifdef ASCEND
    CALL(aclrtLaunchKernel, 0x100, microseconds, 0, 0, on);
#else
    CALL(PICK(cuLaunchKernel, hipModuleLaunchKernel, ), 0x100, microseconds, 1, 1, 1, 1, 1, 0, on);
#endif
}

static void launch_held(word on, word microseconds)
{
    device->hold();
    launch(on, microseconds);
    device->release();
}

static void choose(word number)
{
#ifdef CUDA
    word context = 0;
    CALL(cuDevicePrimaryCtxRetain, AT(context), number);
    CALL(cuCtxSetCurrent, context);
#else
    CALL(PICK(, hipSetDevice, aclrtSetDevice), number);
#endif
}

static word new_stream(void)
{
    word made = 0;
    CALL(STREAM_CREATE, AT(made));
    return made;
}

static word event_on(word on)
{
    word made = 0;
    CALL(EVENT_CREATE, AT(made));
    CALL(EVENT_RECORD, made, on);
    return made;
}

static void start(void)
{
    runtime = dlopen(path, RTLD_NOW);
    device = dlsym(runtime, "mock");
    CALL(PICK(cuInit, hipPeekAtLastError, aclInit), 0);
    choose(0);
    stream = new_stream();
    other = new_stream();
}

/* What is not collected by then is lost. */
static void leave_at_once(void)
{
    (void)fflush(stdout);
    _exit(0);
}

static void in_threads(int count, void *(*run)(void *))
{
    pthread_t threads[8];
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, run, (void *)i);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

/* Work on an idle device starts at once, which is what fits the clock. */
static void warm_up(void)
{
    for (int i = 0; i < 10; i++) {
        launch(stream, 10);
        CALL(STREAM_WAIT, stream);
    }
}

static void kinds(void)
{
    warm_up();
    device->hold();
    launch(stream, 1000);
    CALL(GRAPH_LAUNCH, 2000, stream);
#ifdef ASCEND
    CALL(aclrtMemcpyAsync, 0, 9999, 0, 300, 1, stream);
    CALL(aclrtMemsetAsync, 0, 9999, 0, 40, stream);
    CALL(aclmdlExecuteAsync, 5, 0, 0, stream);
#else
    word config[8] = {5 | 1UL << 32, 1 | 1UL << 32, 1 | 1UL << 32, 0, stream};
    CALL(PICK(cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync, ), 0, 0, 300, stream);
    CALL(PICK(cuMemsetD8Async, hipMemsetD8Async, ), 0, 0, 40, stream);
    CALL(PICK(cuLaunchKernelEx, hipDrvLaunchKernelEx, ), AT(config), 0x100);
#endif
    launch(other, 2500);
    launch(0, 600);
    device->release();
    CALL(CONTEXT_WAIT, 0);
    leave_at_once();
}

static void delayed(void)
{
    warm_up();
    device->hold();
    launch(stream, 1000);
    usleep(50000);
    device->release();
    usleep(50000);
    CALL(STREAM_WAIT, stream);
}

static void drifting(void)
{
    for (int round = 0; round < 3; round++) {
        warm_up();
        device->hold();
        launch(stream, 30000);
        for (int i = 0; i < 50; i++)
            launch(stream, 2);
        device->release();
        CALL(STREAM_WAIT, stream);
    }
}

/* Long enough for the drift to carry an end past its wait, with the clock fitted just before. */
static void long_launch(void)
{
    warm_up();
    launch(stream, 30000);
}

static void event_wait(void)
{
    long_launch();
    word event = event_on(stream);
    launch(stream, 20000000);
    CALL(EVENT_WAIT, event);
    leave_at_once();
}

static void followed(void)
{
    long_launch();
    CALL(STREAM_FOLLOW, other, event_on(stream));
    launch(other, 1);
    CALL(STREAM_WAIT, other);
    leave_at_once();
}

static void stream_query(void)
{
    int status = 0;
    long_launch();
    is_quiet = true;
    while (CALL(STREAM_QUERY, stream, AT(status)) || status)
        continue;
    leave_at_once();
}

static void event_query(void)
{
    int status = 0;
    long_launch();
    word event = event_on(stream);
    is_quiet = true;
    while (CALL(EVENT_QUERY, event, AT(status)) || PICK(0, 0, !status))
        continue;
    leave_at_once();
}

static void wait_in_capture(void)
{
    long_launch();
    CALL(CAPTURE_BEGIN, other);
    CALL(STREAM_WAIT, stream);
    usleep(2000);
    CALL(CAPTURE_END, other);
}

static void synchronous(void)
{
    launch(0, 20000);
#ifdef ASCEND
    CALL(aclrtMemcpy, 0, 9999, 0, 3000, 2);
#else
    CALL(PICK(cuMemcpyDtoH_v2, hipMemcpyDtoH, ), 0, 0, 3000);
#endif
#ifdef HIP
    CALL(hipMemcpyWithStream, 0, 0, 3000, 1, stream);
#endif
    device->settle();
}

static void unwaited(void)
{
    is_quiet = true;
    for (int i = 0; i < 3000; i++) {
        launch(stream, 1);
        device->settle();
    }
    printf("%d\n", device->events_made() < 200);
    leave_at_once();
}

static void flood(void)
{
    is_quiet = true;
    device->hold();
    for (int i = 0; i < 9000; i++)
        launch(stream, 1);
    device->release();
    device->settle();
    for (int i = 0; i < 10; i++)
        launch(stream, 1);
    CALL(STREAM_WAIT, stream);
    printf("%d\n", device->events_made() <= 16384);
}

static void short_streams(void)
{
    for (int i = 0; i < 1000; i++) {
        word made = new_stream();
        launch(made, 1);
        device->settle();
        CALL(STREAM_DESTROY, made);
    }
    printf("%d\n", device->events_made() < 10);
    leave_at_once();
}

static void busy_stream_destroyed(void)
{
    device->hold();
    launch(stream, 700);
    CALL(STREAM_DESTROY, stream);
    launch(other, 800);
    device->release();
    CALL(CONTEXT_WAIT, 0);
    CALL(DEVICE_RESET, 0);
}

static void *meddle(void *unused)
{
    choose(0);
    launch(other, 11);
    CALL(STREAM_WAIT, other);
    CALL(CAPTURE_END, stream);
    launch(other, 12);
    return NULL;
}

static void capture(void)
{
    launch_held(other, 100);
    CALL(CAPTURE_BEGIN, stream);
    CALL(CAPTURE_BEGIN, stream);
    launch(stream, 13);
    in_threads(1, meddle);
    CALL(CAPTURE_END, stream);
    device->settle();
    device->hold();
    CALL(GRAPH_LAUNCH, 200, stream);
    device->release();
    CALL(CONTEXT_WAIT, 0);
}

static void *launch_or_capture(void *number)
{
    static atomic_int finished;
    is_quiet = true;
    choose(0);
    word own = new_stream();
    for (int i = 0; number ? i < 1000 : finished < 2; i++) {
        if (number) {
            launch(own, 1);
            CALL(STREAM_WAIT, own);
        } else {
            CALL(CAPTURE_BEGIN, own);
            usleep(20);
            CALL(CAPTURE_END, own);
            usleep(20);
        }
    }
    finished++;
    return NULL;
}

static void capture_race(void)
{
    in_threads(3, launch_or_capture);
}

static void *launch_many(void *number)
{
    is_quiet = true;
    choose((word)number % 2);
    word own = new_stream();
    for (int i = 1; i <= 500; i++) {
        launch(own, 3);
        if (i % 100 == 0)
            CALL(STREAM_WAIT, own);
    }
    return NULL;
}

static void threads(void)
{
    in_threads(4, launch_many);
}

static void devices(void)
{
    choose(1);
    device->hold();
    launch(0, 100);
    launch(stream, PICK(200, 200, 0)); /* Ascend takes no stream of another context. */
    launch(0, 300);
    device->release();
    CALL(CONTEXT_WAIT, 0);
    device->settle();
}

#ifndef ASCEND
static void *launch_on_own_stream(void *unused)
{
    choose(0);
    CALL(PICK(cuGraphLaunch_ptsz, hipGraphLaunch_spt, ), 400, 0);
    return NULL;
}

static void default_streams(void)
{
    device->hold();
    launch(0, 100);
    launch(1, 200);
    launch(2, 300);
    in_threads(1, launch_on_own_stream);
    launch_on_own_stream(NULL);
    device->release();
    device->settle();
    CALL(PICK(cuStreamSynchronize_ptsz, hipStreamSynchronize_spt, ), 0);
    leave_at_once();
}
#endif

/* The last error stays as it is through failures, polls and our own "not ready". */
static void errors(void)
{
    int status = 0;
    device->hold();
    launch(stream, 100);
    launch(stream, 0);
    launch(stream, 200);
    CALL(STREAM_QUERY, stream, AT(status));
    launch(stream, 300);
    CALL(STREAM_WAIT, other);
#ifndef CUDA
    CALL(PICK(, hipGetLastError, aclrtGetLastError), 0);
    CALL(STREAM_WAIT, other);
#endif
    device->release();
    CALL(STREAM_WAIT, stream);
}

static void crash(void)
{
    launch_held(stream, 100);
    CALL(STREAM_WAIT, stream);
    device->hold();
    launch(stream, 200);
    device->crash();
    device->release();
    CALL(STREAM_WAIT, stream);
    launch(stream, 300);
    CALL(DEVICE_RESET, 0);
    stream = new_stream();
    launch_held(stream, 400);
    CALL(STREAM_WAIT, stream);
}

/* One launch has ended by then, and one has not. */
static void around(void (*end)(void))
{
    launch_held(stream, 100);
    device->settle();
    device->hold();
    launch(stream, 200);
    end();
    device->release();
    choose(0);
    stream = new_stream();
    launch_held(stream, 300);
    CALL(STREAM_WAIT, stream);
}

static void reset_device(void)
{
    CALL(DEVICE_RESET, 0);
}

static void reset(void)
{
    around(reset_device);
}

#ifndef HIP
static word created;

static void destroy_context(void)
{
    CALL(PICK(cuCtxDestroy_v2, , aclrtDestroyContext), created);
}

static void destroy(void)
{
    CALL(PICK(cuCtxCreate_v2, , aclrtCreateContext), AT(created), 0, 0);
    stream = new_stream();
    around(destroy_context);
}

static void release_all(void)
{
    CALL(PICK(cuDevicePrimaryCtxRelease_v2, , aclFinalize), 0);
}

static void release(void)
{
    around(release_all);
}

static void nested(void)
{
    device->hold();
#ifdef CUDA
    CALL_IN(above, cudaGraphLaunch, 600, stream);
#else
    CALL_IN(above, HcclBroadcast, 0, 600, 0, 0, 0, stream);
#endif
    launch(stream, 700);
    device->release();
    CALL(STREAM_WAIT, stream);
}
#endif

#ifdef CUDA
static void reset_from_above(void)
{
    CALL_IN(above, cudaDeviceReset, 0);
}

static void hidden_reset(void)
{
    around(reset_from_above);
}

static void shared_release(void)
{
    choose(0);
    around(release_all);
}

static void nested_memory(void)
{
    word address = 0;
    CALL_IN(above, cudaMalloc, AT(address), 1000);
    CALL_IN(above, cudaFree, address);
    CALL_IN(above, cudaMalloc, AT(address), 50);
    CALL(cuCtxCreate_v2, AT(created), 0, 0);
    CALL(ALLOCATE, AT(address), 7);
    destroy_context();
}
#endif

static void at_exit(void)
{
    launch_held(stream, 100);
    device->settle();
    device->hold();
    launch(stream, 200);
}

static void forked(void)
{
    device->hold();
    launch(stream, 100);
    (void)fflush(stdout);
    if (fork() == 0) {
        CALL(STREAM_WAIT, other);
        exit(0);
    }
    int status = 0;
    wait(&status);
    printf("%d\n", status);
    device->release();
    CALL(STREAM_WAIT, stream);
}

static void unloaded(void)
{
    device->hold();
    launch(stream, 100);
    dlclose(runtime);
    printf("%d\n", !dlopen(path, RTLD_NOW | RTLD_NOLOAD));
}

static void reloaded(void)
{
    unloaded();
    start();
    launch_held(stream, 200);
    CALL(STREAM_WAIT, stream);
}

static void memory(void)
{
    word first = 0, second = 0, pinned = 0, physical = 0;
    uint32_t on_device_1[8] = {PICK(1, 1, 0), 0, PICK(1, 1, 0), 1, PICK(0, 0, 1)};
    CALL(ALLOCATE, AT(first), 1000);
    CALL(ALLOCATE, AT(second), 200);
    CALL(ALLOCATE, AT(second), 1UL << 50);
    CALL(ALLOCATE_HOST, AT(pinned), 30);
    CALL(FREE_HOST, pinned);
    choose(1);
    CALL(FREE, first);
    CALL(PHYSICAL_CREATE, AT(physical), 4096, AT(on_device_1));
    CALL(MAP, 1 << 20, 4096, 0, physical);
    CALL(PHYSICAL_RELEASE, physical);
    CALL(ALLOCATE, AT(first), 4);
    CALL(UNMAP, 1 << 20, 4096);
    choose(0);
    reset_device();
}

#define PART(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }

static const struct {
    const char *name;
    void (*run)(void);
} parts[] = {
    /* clang-format off */
    PART(kinds), PART(delayed), PART(drifting), PART(event_wait), PART(followed), PART(stream_query),
    PART(event_query), PART(wait_in_capture), PART(synchronous), PART(unwaited), PART(flood),
    PART(short_streams), PART(busy_stream_destroyed), PART(capture), PART(capture_race),
    PART(threads), PART(devices), PART(errors), PART(crash), PART(reset), PART(at_exit),
    PART(forked), PART(unloaded), PART(reloaded), PART(memory),
#ifndef ASCEND
    PART(default_streams),
#endif
#ifndef HIP
    PART(destroy), PART(release), PART(nested),
#endif
#ifdef CUDA
    PART(hidden_reset), PART(shared_release), PART(nested_memory),
#endif
    /* clang-format on */
};

int main(int count, char **arguments)
{
    path = arguments[2];
    start();
    if (count > 3) {
        above = dlopen(arguments[3], RTLD_NOW);
        ((void (*)(void *))dlsym(above, "mock_build_on"))(runtime);
    }
    for (size_t i = 0; i < sizeof(parts) / sizeof(parts[0]); i++) {
        if (strcmp(parts[i].name, arguments[1]) == 0) {
            parts[i].run();
            return 0;
        }
    }
    return 2;
}
