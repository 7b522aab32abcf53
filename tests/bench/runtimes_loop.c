/* runtimes_loop SHAPE COUNT prints the processor's ns for each of COUNT, on a runtime that idles.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tests/bench/runtime_calls.h"

enum { KERNELS = 16, BUFFERS = 64, THREADS = 256, BETWEEN_WAITS = 256, NAME_SIZE = 160 };

static long count;
static word stream, kernels[KERNELS], buffers[BUFFERS];

static word random_below(word limit)
{
    static _Thread_local word state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 32) * limit >> 32;
}

static word module_of(long number)
{
    return 0x10000000 + 64 * (word)number;
}

static void launch_on(word on, long times)
{
    for (long i = 1; i <= times; i++) {
        word size = 1 + random_below(4096);
        LAUNCH(on, kernels[size % KERNELS], size);
        if (i % BETWEEN_WAITS == 0)
            WAIT(on);
    }
}

static void launch(word *unused)
{
    launch_on(stream, count);
}

static void copy(word *unused)
{
    for (long i = 1; i <= count; i++) {
        word size = 1 + random_below(4096);
        COPY(stream, buffers[size % BUFFERS], size);
        if (i % BETWEEN_WAITS == 0)
            WAIT(stream);
    }
}

static void *launch_on_own(void *start_line)
{
    word own = 0;
    BEGIN();
    STREAM(own);
    pthread_barrier_wait(start_line);
    launch_on(own, count / THREADS);
    WAIT(own);
    return NULL;
}

static void threads(word *made)
{
    pthread_barrier_t start_line;
    pthread_barrier_init(&start_line, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&made[i], NULL, launch_on_own, &start_line);
    for (int i = 0; i < THREADS; i++)
        pthread_join(made[i], NULL);
}

/* In the next four, all are alive at once. A name has about 350 characters when it is demangled. */
static void many_kernels(word *made)
{
    char(*names)[NAME_SIZE] = malloc(count * NAME_SIZE);
    for (long i = 0; i < count; i++) {
        (void)sprintf(
            names[i],
            "_ZN2at6native29vectorized_elementwise_kernelILi%ldENS0_13BinaryFunctorIfffNS0_"
            "15binary_internal10MulFunctorIfEEEESt5arrayIPcLm3EEEEviT0_T1_S6_S9_",
            i);
        word size = 1;
        KERNEL(made[i], module_of(KERNELS + i), AT(names[i]));
        LAUNCH(stream, made[i], size);
    }
    for (long i = 0; i < count; i++)
        KERNEL_END(made[i], module_of(KERNELS + i));
    free(names);
}

static void many_allocations(word *made)
{
    for (long i = 0; i < count; i++)
        MEMORY(made[i]);
    for (long i = 0; i < count; i++)
        COPY(stream, made[random_below(count)], 64);
    for (long i = 0; i < count; i++)
        MEMORY_END(made[i]);
}

static void many_streams(word *made)
{
    for (long i = 0; i < count; i++)
        STREAM(made[i]);
    for (long i = 0; i < 10 * count; i++)
        launch_on(made[i % count], 1);
    for (long i = 0; i < count; i++) {
        WAIT(made[i]);
        STREAM_END(made[i]);
    }
}

static void many_graphs(word *made)
{
    for (long i = 0; i < count; i++)
        CALL(cuGraphInstantiateWithFlags, AT(made[i]));
    for (long i = 0; i < count; i++) {
        CALL(cuGraphLaunch, made[i], stream);
        CALL(cuGraphExecDestroy, made[i]);
    }
}

/* Each has ended before the next begins, under a handle of its own. */
static void short_lives(word *made)
{
    for (long i = 0; i < count; i++) {
        word size = 1;
        STREAM(made[0]);
        KERNEL(made[1], module_of(KERNELS + i), (word) "brief");
        MEMORY(made[2]);
        LAUNCH(made[0], made[1], size);
        WAIT(made[0]);
        MEMORY_END(made[2]);
        KERNEL_END(made[1], module_of(KERNELS + i));
        STREAM_END(made[0]);
    }
}

static const struct {
    const char *name;
    void (*run)(word *made);
} shapes[] = {{"launch", launch},        {"copy", copy},
              {"threads", threads},      {"kernels", many_kernels},
              {"streams", many_streams}, {"allocations", many_allocations},
              {"graphs", many_graphs},   {"short lives", short_lives}};

int main(int words, char **arguments)
{
    static const char names[KERNELS][2] = {"a", "b", "c", "d", "e", "f", "g", "h",
                                           "i", "j", "k", "l", "m", "n", "o", "p"};
    BEGIN();
    STREAM(stream);
    for (int i = 0; i < KERNELS; i++)
        KERNEL(kernels[i], module_of(i), AT(names[i]));
    for (int i = 0; i < BUFFERS; i++)
        MEMORY(buffers[i]);
    for (size_t i = 0; words == 3 && i < sizeof(shapes) / sizeof(*shapes); i++) {
        if (strcmp(shapes[i].name, arguments[1]) != 0)
            continue;
        count = strtol(arguments[2], NULL, 10);
        word *made = calloc(count + THREADS, sizeof(*made));
        clock_t start = clock();
        shapes[i].run(made);
        printf("%.1f\n", (double)(clock() - start) * 1e9 / CLOCKS_PER_SEC / (double)count);
        free(made);
        return 0;
    }
    return 2;
}
