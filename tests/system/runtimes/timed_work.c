/* Parts of timed_host.c: each kind of work, and each way of waiting for it or not. */
#include "tests/system/runtimes/timed_host.h"

static word event_on(word on)
{
    word made = 0;
    CALL(EVENT_CREATE, AT(made));
    CALL(EVENT_RECORD, made, on);
    return made;
}

/* Work on an idle device starts at once, which is what fits the clock. */
static void warm_up(void)
{
    for (int i = 0; i < 10; i++) {
        launch(stream, 10);
        CALL(STREAM_WAIT, stream);
    }
}

PART(kinds)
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

PART(delayed)
{
    warm_up();
    device->hold();
    launch(stream, 1000);
    usleep(50000);
    device->release();
    usleep(50000);
    CALL(STREAM_WAIT, stream);
}

PART(drifting)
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

/* The first of each round finds the stream idle, so its first event precedes its call. */
PART(back_to_back)
{
    is_quiet = true;
    for (int i = 1; i <= 2000; i++) {
        launch(stream, 50);
        if (i % 100 == 0)
            CALL(STREAM_WAIT, stream);
    }
}

/* Long enough for the drift to carry an end past its wait, with the clock fitted just before. */
static void long_launch(void)
{
    warm_up();
    launch(stream, 30000);
}

PART(event_wait)
{
    long_launch();
    word event = event_on(stream);
    launch(stream, 20000000);
    CALL(EVENT_WAIT, event);
    leave_at_once();
}

PART(followed)
{
    long_launch();
    CALL(STREAM_FOLLOW, other, event_on(stream));
    launch(other, 1);
    CALL(STREAM_WAIT, other);
    leave_at_once();
}

PART(stream_query)
{
    int status = 0;
    long_launch();
    is_quiet = true;
    while (CALL(STREAM_QUERY, stream, AT(status)) || status)
        continue;
    leave_at_once();
}

PART(event_query)
{
    int status = 0;
    long_launch();
    word event = event_on(stream);
    is_quiet = true;
    while (CALL(EVENT_QUERY, event, AT(status)) || PICK(0, 0, !status))
        continue;
    leave_at_once();
}

PART(wait_in_capture)
{
    long_launch();
    CALL(CAPTURE_BEGIN, other);
    CALL(STREAM_WAIT, stream);
    usleep(2000);
    CALL(CAPTURE_END, other);
}

PART(synchronous)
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

PART(unwaited)
{
    is_quiet = true;
    for (int i = 0; i < 3000; i++) {
        launch(stream, 1);
        device->settle();
    }
    printf("%d\n", device->events_made() < 200);
    leave_at_once();
}

PART(flood)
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

/* More streams than the timer has room for at once, whose work has ended unnoticed. */
PART(many_streams)
{
    is_quiet = true;
    device->hold();
    for (int i = 0; i < 256; i++)
        launch(new_stream(), 1);
    device->release();
    device->settle();
    launch_held(stream, 1);
    CALL(STREAM_WAIT, stream);
}

#ifndef HIP
PART(nested)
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

#ifdef ASCEND
PART(pytorch)
{
    device->hold();
    CALL_IN(above, aclnnAdd, 0, 600, 0, stream);
    CALL(aclmdlRICaptureTaskUpdateBegin, other);
    CALL_IN(above, aclnnAdd, 0, 50, 0, other);
    CALL(aclmdlRICaptureTaskUpdateEnd, other);
    CALL(aclrtResetDeviceResLimit, 0);
    CALL_IN(above, HcclGroupStart, 0);
    CALL_IN(above, HcclBroadcast, 0, 60, 0, 0, 0, stream);
    CALL_IN(above, HcclGroupEnd, 0);
    CALL_IN(above, HcclBroadcast, 0, 700, 0, 0, 0, stream);
    device->release();
    CALL(aclrtSynchronizeDeviceWithTimeout, (word)-1);
    leave_at_once();
}
#endif
