/* Work that runs on a second thread, or afterwards if there can be none. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* pthread_create(), for a thread that takes little address space. */
int thread_start(pthread_t *thread, void *(*function)(void *argument), void *argument);

/* Set the first two. */
struct beside {
    int (*work)(void *context);
    void *context;
    bool has_thread;
    pthread_t thread;
    int error;
};

void beside_start(struct beside *beside);

/* Returns what the work did. */
int beside_finish(struct beside *beside);
