/* Starts and joins the thread. */
#include "tools/base/thread.h"

#include <malloc.h>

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

static void *run(void *argument)
{
    struct beside *beside = argument;
    beside->error = beside->work(beside->context);
    return NULL;
}

void beside_start(struct beside *beside)
{
    beside->has_thread = thread_start(&beside->thread, run, beside) == 0;
}

int beside_finish(struct beside *beside)
{
    if (beside->has_thread)
        pthread_join(beside->thread, NULL);
    else
        run(beside);
    return beside->error;
}
