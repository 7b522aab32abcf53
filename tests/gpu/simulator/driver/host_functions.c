/* Runs host functions on a thread of the driver's. Each holds its stream up until it returns. */
/* lint: -I$CUDA/include */
#include <sys/prctl.h>

#include "tests/gpu/simulator/driver/driver.h"

struct callback {
    CUstreamCallback function;
    CUstream stream;
    void *argument;
};

static pthread_cond_t added;

static struct operation *earliest(void)
{
    struct operation *found = NULL;
    for (CUstream stream = streams; stream; stream = stream->next) {
        struct operation *first = stream->first_unplaced;
        if (first && first->start && (!found || first->start < found->start))
            found = first;
    }
    return found;
}

static void *serve(void *unused)
{
    prctl(PR_SET_TIMERSLACK, 1);
    for (driver_lock();;) {
        struct operation *next = earliest();
        if (!next) {
            pthread_cond_wait(&added, &driver_mutex);
        } else if (clock_now() < next->start) {
            struct timespec due = {next->start / 1000000000, next->start % 1000000000};
            pthread_cond_timedwait(&added, &driver_mutex, &due);
        } else {
            driver_unlock(NULL);
            next->work.function(next->work.to);
            next->end = driver_lock();
            schedule_all();
        }
    }
    return NULL;
}

void host_functions_wake(void)
{
    static pthread_t thread;
    if (!thread) {
        pthread_condattr_t monotonic;
        pthread_condattr_init(&monotonic);
        pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
        if (pthread_cond_init(&added, &monotonic) || pthread_create(&thread, NULL, serve, NULL))
            abort();
    }
    pthread_cond_signal(&added);
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *argument)
{
    LOCKED;
    struct work work = {HOST_FUNCTION, .function = function, .to = argument};
    return stream_submit(stream_of(stream), &work, entered + LAUNCH_CALL_NS);
}

static void call_back(void *argument)
{
    struct callback *callback = argument;
    callback->function(callback->stream, CUDA_SUCCESS, callback->argument);
    free(callback);
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback function, void *argument,
                             unsigned flags)
{
    struct callback *callback = malloc(sizeof(*callback));
    *callback = (struct callback){function, stream, argument};
    return cuLaunchHostFunc(stream, call_back, callback);
}
