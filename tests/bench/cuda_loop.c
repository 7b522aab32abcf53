/*
 * cuda_loop SHAPE CALLS THREADS: launches through a pointer from cuGetProcAddress, and prints the
 * nanoseconds that each call took. Shape `floor` is `launch` with a read of the counter on each
 * side; in `varied launch`, kernels and grids change at random.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "buffer/clock.h"

enum { KERNELS = 16, THREAD_LIMIT = 64, RELEASE = 12000 };

int cuGetProcAddress_v2(const char *name, void *answer, int release, uint64_t flags, int *status);

static int (*launch_kernel)(void *kernel, unsigned, unsigned, unsigned, unsigned, unsigned,
                            unsigned, unsigned shared_bytes, void *stream, void **, void **);
static void *stream;
static void *kernels[KERNELS];
static long calls;
static uint32_t variety;
static bool is_floor;
static pthread_barrier_t start_line;

ALWAYS_INLINE void launch(bool reads_counter)
{
    uint32_t state = 1;
    volatile uint64_t ticks = 0;
    for (long i = 0; i < calls; i++) {
        state = state * 1664525 + 1013904223;
        uint32_t random = state >> 8 & variety;
        uint64_t start = reads_counter ? clock_counter() : 0;
        launch_kernel(kernels[random / 4096 % KERNELS], 1 + random % 4096, 8, 1, 64, 4, 1, 0,
                      stream, NULL, NULL);
        if (reads_counter)
            ticks = clock_counter() - start;
    }
    (void)ticks;
}

static void *worker(void *elapsed_ns)
{
    struct timespec start;
    struct timespec end;
    pthread_barrier_wait(&start_line);
    clock_gettime(CLOCK_MONOTONIC, &start);
    if (is_floor)
        launch(true);
    else
        launch(false);
    clock_gettime(CLOCK_MONOTONIC, &end);
    *(long *)elapsed_ns = (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec;
    return NULL;
}

static void prepare(void)
{
    int (*create_context)(void **context, unsigned flags, int device) = NULL;
    int (*create_stream)(void **stream, unsigned flags) = NULL;
    int (*find_kernel)(void **kernel, void *module, const char *name) = NULL;
    cuGetProcAddress_v2("cuCtxCreate", &create_context, 3020, 0, NULL);
    cuGetProcAddress_v2("cuStreamCreate", &create_stream, RELEASE, 0, NULL);
    cuGetProcAddress_v2("cuModuleGetFunction", &find_kernel, RELEASE, 0, NULL);
    cuGetProcAddress_v2("cuLaunchKernel", &launch_kernel, RELEASE, 0, NULL);
    void *context = NULL;
    create_context(&context, 0, 0);
    create_stream(&stream, 0);
    for (int i = 0; i < KERNELS; i++)
        find_kernel(&kernels[i], context, (char[]){'k', (char)('a' + i), '\0'});
}

int main(int count, char **arguments)
{
    long threads = count == 4 ? strtol(arguments[3], NULL, 10) : 0;
    if (threads < 1 || threads > THREAD_LIMIT)
        return 2;
    is_floor = strcmp(arguments[1], "floor") == 0;
    variety = strcmp(arguments[1], "varied launch") == 0 ? UINT32_MAX : 0;
    if (!is_floor && !variety && strcmp(arguments[1], "launch") != 0)
        return 2;
    calls = strtol(arguments[2], NULL, 10) / threads;
    prepare();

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
