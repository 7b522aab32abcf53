/*
 * loop SHAPE CALLS THREADS: makes calls of one shape, and prints the nanoseconds that each took.
 * Shape `floor` is `cheap` with a read of the counter on each side, the least a profiler can add.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "buffer/clock.h"
#include "tests/mocks/opencl.h"

enum { KERNELS = 16, THREAD_LIMIT = 64 };

static struct scene scene;
static cl_kernel kernels[KERNELS];
static long calls;
static uint32_t variety;
static pthread_barrier_t start_line;

static void cheap(void)
{
    cl_uint arguments = 0;
    for (long i = 0; i < calls; i++)
        clGetKernelInfo(scene.kernel, CL_KERNEL_NUM_ARGS, sizeof(arguments), &arguments, NULL);
}

static void counter_floor(void)
{
    cl_uint arguments = 0;
    volatile uint64_t ticks = 0;
    for (long i = 0; i < calls; i++) {
        uint64_t start = clock_counter();
        clGetKernelInfo(scene.kernel, CL_KERNEL_NUM_ARGS, sizeof(arguments), &arguments, NULL);
        ticks = clock_counter() - start;
    }
    (void)ticks;
}

/* In the varied shapes, kernels and sizes change at random: no record repeats the one before it. */
static uint32_t next_random(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state >> 8 & variety;
}

static void launch(void)
{
    uint32_t state = 1;
    for (long i = 0; i < calls; i++) {
        uint32_t random = next_random(&state);
        size_t global[] = {64 * (size_t)(1 + random % 4096), 32};
        size_t local[] = {64, 4};
        clEnqueueNDRangeKernel(scene.queue, kernels[random / 4096 % KERNELS], 2, NULL, global,
                               local, 0, NULL, NULL);
    }
}

static void copy(void)
{
    uint32_t state = 1;
    for (long i = 0; i < calls; i++)
        clEnqueueWriteBuffer(scene.queue, scene.buffer, CL_FALSE, 0, 1 + next_random(&state),
                             &state, 0, NULL, NULL);
}

static const struct shape {
    const char *name;
    void (*run)(void);
    bool is_varied;
} shapes[] = {{"cheap", cheap, false},         {"floor", counter_floor, false},
              {"launch", launch, false},       {"copy", copy, false},
              {"varied launch", launch, true}, {"varied copy", copy, true}};

static const struct shape *shape;

static void *worker(void *elapsed_ns)
{
    struct timespec start;
    struct timespec end;
    pthread_barrier_wait(&start_line);
    clock_gettime(CLOCK_MONOTONIC, &start);
    shape->run();
    clock_gettime(CLOCK_MONOTONIC, &end);
    *(long *)elapsed_ns = (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec;
    return NULL;
}

#ifdef ON_MOCK
static void prepare(void)
{
    scene = scene_create();
    for (int i = 0; i < KERNELS; i++)
        kernels[i] = clCreateKernel(NULL, (char[]){'k', (char)('a' + i), '\0'}, NULL);
}
#else
static void prepare(void)
{
    const char *source = "kernel void nothing(void) {}";
    cl_platform_id platform = NULL;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &scene.device, NULL);
    scene.context = clCreateContext(NULL, 1, &scene.device, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithSource(scene.context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    scene.kernel = clCreateKernel(program, "nothing", NULL);
}
#endif

int main(int count, char **arguments)
{
    for (size_t i = 0; count == 4 && i < COUNT_OF(shapes); i++)
        shape = strcmp(arguments[1], shapes[i].name) == 0 ? &shapes[i] : shape;
    long threads = shape ? strtol(arguments[3], NULL, 10) : 0;
    if (threads < 1 || threads > THREAD_LIMIT)
        return 2;
    calls = strtol(arguments[2], NULL, 10) / threads;
    variety = shape->is_varied ? UINT32_MAX : 0;
    prepare();
    if (!scene.kernel)
        return 1;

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
