/* Work that runs on a second thread, or afterwards if there can be none. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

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
