/* Parts of timed_host.c: a call fails, or a stream, context, library or process ends. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "tests/system/runtimes/timed_host.h"

PART(short_streams)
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

PART(busy_stream_destroyed)
{
    device->hold();
    launch(stream, 700);
    CALL(STREAM_DESTROY, stream);
    launch(other, 800);
    device->release();
    CALL(CONTEXT_WAIT, 0);
    CALL(DEVICE_RESET, 0);
}

/* The last error stays as it is through failures, polls and our own "not ready". */
PART(errors)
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

PART(crash)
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

PART(reset)
{
    around(reset_device);
}

#ifndef HIP
static word created;

static void destroy_context(void)
{
    CALL(PICK(cuCtxDestroy_v2, , aclrtDestroyContext), created);
}

PART(destroy)
{
    CALL(PICK(cuCtxCreate_v2, , aclrtCreateContext), AT(created), 0, 0);
    stream = new_stream();
    around(destroy_context);
}

static void release_all(void)
{
    CALL(PICK(cuDevicePrimaryCtxRelease_v2, , aclFinalize), 0);
}

PART(release)
{
    around(release_all);
}
#endif

#ifdef CUDA
static void reset_from_above(void)
{
    CALL_IN(above, cudaDeviceReset, 0);
}

PART(hidden_reset)
{
    around(reset_from_above);
}

PART(shared_release)
{
    choose(0);
    around(release_all);
}
#endif

PART(at_exit)
{
    launch_held(stream, 100);
    device->settle();
    device->hold();
    launch(stream, 200);
}

PART(forked)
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

PART(unloaded)
{
    device->hold();
    launch(stream, 100);
    dlclose(runtime);
    printf("%d\n", !dlopen(path, RTLD_NOW | RTLD_NOLOAD));
}

PART(reloaded)
{
    part_unloaded();
    start();
    launch_held(stream, 200);
    CALL(STREAM_WAIT, stream);
}
