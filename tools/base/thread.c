/* Starts and joins threads. */
#include "tools/base/thread.h"

#include <malloc.h>
#include <sched.h>

#include "buffer/base.h"

#define THREAD_LIMIT 16

/* What glibc gives where `ulimit -s` is unlimited. Clusters often set that to gigabytes instead. */
#define STACK_SIZE ((size_t)2 << 20)

int thread_start(pthread_t *thread, void *(*function)(void *argument), void *argument)
{
    /* A heap of the thread's own would reserve 64 MiB, and our threads seldom allocate. */
    mallopt(M_ARENA_MAX, 1);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int error = pthread_create(thread, &attributes, function, argument);
    pthread_attr_destroy(&attributes);
    return -error;
}

size_t threads_useful(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof(cores), &cores) == 0
               ? LESSER((size_t)CPU_COUNT(&cores), THREAD_LIMIT)
               : THREAD_LIMIT;
}

void threads_run(size_t count, void *(*work)(void *argument), void *argument)
{
    pthread_t threads[THREAD_LIMIT];
    size_t started = 0;
    while (started + 1 < LESSER(count, THREAD_LIMIT) &&
           thread_start(&threads[started], work, argument) == 0)
        started++;
    work(argument);
    while (started)
        pthread_join(threads[--started], NULL);
}

/* Most turns come sooner than a sleeping thread would wake. */
void turn_await(struct turn *turn, size_t number)
{
    for (int tries = 0; tries < 200 && turn->number != number; tries++)
        sched_yield();
    pthread_mutex_lock(&turn->lock);
    while (turn->number != number)
        pthread_cond_wait(&turn->has_passed, &turn->lock);
    pthread_mutex_unlock(&turn->lock);
}

void turn_pass(struct turn *turn)
{
    pthread_mutex_lock(&turn->lock);
    turn->number++;
    pthread_cond_broadcast(&turn->has_passed);
    pthread_mutex_unlock(&turn->lock);
}
