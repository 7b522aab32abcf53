/* Parts of timed_host.c: several threads, devices and default streams, and captures among them. */
#include <pthread.h>
#include <stdatomic.h>

#include "tests/system/runtimes/timed_host.h"

static void in_threads(int count, void *(*run)(void *))
{
    pthread_t threads[8];
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, run, (void *)i);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void *launch_on_shared(void *unused)
{
    is_quiet = true;
    choose(0);
    for (int i = 0; i < 1000; i++)
        launch(stream, 5);
    return NULL;
}

PART(shared_stream)
{
    in_threads(2, launch_on_shared);
    CALL(STREAM_WAIT, stream);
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

PART(capture)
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

PART(capture_race)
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

PART(threads)
{
    in_threads(4, launch_many);
}

PART(devices)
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

PART(default_streams)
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
