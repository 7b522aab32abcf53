/* Work on the machine's cores. */
#pragma once

#include <pthread.h>
#include <stddef.h>

/* pthread_create(), for a thread that takes little address space. */
int thread_start(pthread_t *thread, void *(*function)(void *argument), void *argument);

/* How many threads are worth starting. */
size_t threads_useful(void);

/* Runs `work` here and on `count` - 1 other threads, or as many as can be had, to its end. */
void threads_run(size_t count, void *(*work)(void *argument), void *argument);

/* Lets threads do something one at a time, in the order of their numbers from 0. */
struct turn {
    _Alignas(64) _Atomic size_t number; /* whose turn it is */
    pthread_mutex_t lock;
    pthread_cond_t has_passed;
};

#define TURN_INITIALIZER                                                                           \
    {                                                                                              \
        0, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER                                     \
    }

void turn_await(struct turn *turn, size_t number);
void turn_pass(struct turn *turn);
