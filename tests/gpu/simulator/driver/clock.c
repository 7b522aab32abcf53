/* The lock, and the passing of time. */
/* lint: -I$CUDA/include */
#include <time.h>

#include "tests/gpu/simulator/driver/driver.h"

/* The real driver spins throughout. We sleep through most of a long wait, to spare a core. */
enum { SPIN_NS = 1000000, SECOND_NS = 1000000000 };

pthread_mutex_t driver_mutex = PTHREAD_MUTEX_INITIALIZER;

uint64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

uint64_t driver_lock(void)
{
    const struct tracer *tracer = simulated_tracing.tracer;
    pthread_mutex_lock(&driver_mutex);
    if (tracer)
        tracer->count_call();
    return clock_now();
}

void driver_unlock(const uint64_t *entered)
{
    pthread_mutex_unlock(&driver_mutex);
}

void clock_wait_until(uint64_t time)
{
    pthread_mutex_unlock(&driver_mutex);
    for (uint64_t now = clock_now(); now < time; now = clock_now()) {
        uint64_t waking = time - SPIN_NS;
        if (now + SPIN_NS < waking)
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                            &(struct timespec){waking / SECOND_NS, waking % SECOND_NS}, NULL);
    }
    pthread_mutex_lock(&driver_mutex);
}
