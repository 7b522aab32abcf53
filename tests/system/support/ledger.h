/*
 * A host's own count of its calls, kept in a shared file so that it outlasts a kill.
 * Call n of a lane copies n * LANES + lane bytes, so its row can be told from every other.
 */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/mocks/opencl.h"

#define LANES 256
#define ENDLESS UINT64_MAX

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition);              \
            _exit(99);                                                                             \
        }                                                                                          \
    } while (0)

/* One thread at a time uses a lane. ledger.py reads this layout. */
struct lane {
    _Alignas(64) _Atomic uint64_t begun;
    _Atomic uint64_t returned;
};

static struct lane *ledger;
static struct scene scene;
static char payload[1 << 20];

static inline void ledger_map(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    int fd = open("ledger", O_RDWR | O_CREAT, 0644);
    CHECK(fd >= 0 && ftruncate(fd, LANES * sizeof(*ledger)) == 0);
    ledger = mmap(NULL, LANES * sizeof(*ledger), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    CHECK(ledger != MAP_FAILED && close(fd) == 0);
}

/* The scene comes first, so that where there is a ledger there must be a trace. */
static inline void ledger_join(void)
{
    scene = scene_create();
#ifdef REAL_RUNTIME
    scene.buffer = clCreateBuffer(scene.context, CL_MEM_READ_WRITE, sizeof(payload), NULL, NULL);
#endif
    ledger_map();
}

static inline void ledger_create(void)
{
    unlink("ledger");
    ledger_join();
}

static inline void ledger_calls(unsigned lane, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        uint64_t number = atomic_load(&ledger[lane].begun) + 1;
        atomic_store_explicit(&ledger[lane].begun, number, memory_order_release);
        CHECK(clEnqueueWriteBuffer(scene.queue, scene.buffer, CL_TRUE, 0, number * LANES + lane,
                                   payload, 0, NULL, NULL) == CL_SUCCESS);
        atomic_store_explicit(&ledger[lane].returned, number, memory_order_release);
    }
}

static inline void ledger_await(unsigned lane, uint64_t count)
{
    while (atomic_load(&ledger[lane].returned) < count)
        usleep(200);
}

static inline void ledger_print(void)
{
    unsigned long long sum = 0;
    for (unsigned lane = 0; lane < LANES; lane++)
        sum += atomic_load(&ledger[lane].returned);
    printf("%llu calls\n", sum);
    fflush(stdout);
}

static inline pthread_t thread_start(void *(*work)(void *), uintptr_t argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, (void *)argument) == 0);
    return thread;
}

static inline void *ledger_work(void *order)
{
    uintptr_t count = (uintptr_t)order / LANES;
    ledger_calls((uintptr_t)order % LANES, count == ENDLESS / LANES ? ENDLESS : count);
    return NULL;
}

static inline pthread_t ledger_thread(unsigned lane, uint64_t count)
{
    return thread_start(ledger_work, count * LANES + lane);
}

/* Lets the test look or meddle: it reads this line, and answers with one. */
static inline void wait_for_test(void)
{
    char answer;
    CHECK(puts("waiting") >= 0 && fflush(stdout) == 0 && read(STDIN_FILENO, &answer, 1) == 1);
}

struct scenario {
    const char *name;
    void (*play)(void);
};

/* The list ends with a null name. */
static inline void scenario_play(const struct scenario *scenario, const char *name)
{
    while (scenario->name && strcmp(scenario->name, name) != 0)
        scenario++;
    CHECK(scenario->name);
    scenario->play();
}
