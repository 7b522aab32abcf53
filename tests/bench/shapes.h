/* What the benchmark's programs share: PROGRAM SHAPE CALLS THREADS prints the ns of one call. */
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "buffer/base.h"

enum { KERNELS = 16, THREAD_LIMIT = 64 };

struct shape {
    const char *name;
    void (*run)(void);
    bool is_varied;
};

static const struct shape *shape;
static long calls; /* for each thread */
static uint32_t variety;
static pthread_barrier_t start_line;

/* In a varied shape, kernels and sizes change at random: no record repeats the one before it. */
static inline uint32_t next_random(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state >> 8 & variety;
}

static inline uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline void *worker(void *elapsed_ns)
{
    pthread_barrier_wait(&start_line);
    uint64_t start = now_ns();
    shape->run();
    *(long *)elapsed_ns = (long)(now_ns() - start);
    return NULL;
}

/* `shapes` ends with a null name. */
static inline int time_shape(const struct shape *shapes, int count, char **arguments)
{
    for (; count == 4 && shapes->name; shapes++)
        shape = strcmp(arguments[1], shapes->name) == 0 ? shapes : shape;
    long threads = shape ? strtol(arguments[3], NULL, 10) : 0;
    if (threads < 1 || threads > THREAD_LIMIT)
        return 2;
    calls = strtol(arguments[2], NULL, 10) / threads;
    variety = shape->is_varied ? UINT32_MAX : 0;

    pthread_t workers[THREAD_LIMIT];
    long elapsed_ns[THREAD_LIMIT];
    long sum_ns = 0;
    pthread_barrier_init(&start_line, NULL, (unsigned)threads);
    for (long i = 0; i < threads; i++)
        pthread_create(&workers[i], NULL, worker, &elapsed_ns[i]);
    for (long i = 0; i < threads; i++) {
        pthread_join(workers[i], NULL);
        sum_ns += elapsed_ns[i];
    }
    printf("%.2f\n", (double)sum_ns / (double)(threads * calls));
    return 0;
}
