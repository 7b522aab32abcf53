/*
 * The simulated driver's parts. Nothing runs on the device: each operation is given a start and an
 * end on the host's clock, and a call that waits returns when that time has come.
 *
 * One lock guards everything. A function of the API takes it with LOCKED, and all that is declared
 * here expects it to be held. Waiting releases it meanwhile. Operations and streams are never
 * freed.
 */
#pragma once

#include <cuda.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#include "tests/gpu/simulator/driver/costs.h"
#include "tests/gpu/simulator/simulator.h"
#include "tests/gpu/simulator/tracer.h"

#pragma GCC visibility push(hidden)

#define LOCKED                                                                                     \
    __attribute__((cleanup(driver_unlock), unused)) const uint64_t entered = driver_lock()

#define TRACED(kernel_name, body) TRACED_BY(&simulated_tracing, kernel_name, body)

enum kind { KERNEL, COPY, FILL, EVENT, DEPENDENCY, HOST_FUNCTION };

enum place { PAGEABLE, PINNED, DEVICE };

struct location {
    uint8_t place, device;
};

struct shape {
    unsigned grid[3], block[3];
};

/* What a call or a graph's node asks for. */
struct work {
    enum kind kind;
    const char *name;
    uint64_t duration;
    void *to; /* or a host function's argument */
    const void *from;
    size_t bytes;
    uint32_t pattern;
    struct location source, target;
    CUhostFn function;
    struct shape shape;
};

/* One execution of work. Its times are 0 while a host function before it has yet to return. */
struct operation {
    struct work work;
    CUstream stream;
    struct operation *next, *after;
    uint64_t submitted, gap, start;
    _Atomic uint64_t end;  /* CUPTI reads it without the lock, and then the start */
    uint64_t graph_launch; /* counted from 1, or 0 outside graphs */
    uint64_t node_id;      /* the executable graph's id above the node's number */
};

/* The nodes that a capture's next node follows. */
struct frontier {
    size_t count;
    CUgraphNode *nodes;
};

struct CUstream_st {
    CUstream next;
    CUcontext context;
    unsigned number, flags;
    int priority;
    CUgraph capture;
    struct frontier frontier;
    struct operation *last, *first_unplaced;
    uint64_t placed_until;
    struct operation *queue[QUEUE_DEPTH];
    uint64_t queued;
};

/* Each device has its primary context and no other. */
struct CUctx_st {
    CUdevice device;
    unsigned references;
    CUstream legacy_stream;
};

static inline uint64_t later(uint64_t first, uint64_t second)
{
    return first > second ? first : second;
}

/* clock.c. Taking the lock returns the time. */
extern pthread_mutex_t driver_mutex;
uint64_t driver_lock(void);
void driver_unlock(const uint64_t *entered);
uint64_t clock_now(void);
void clock_wait_until(uint64_t time);

/* schedule.c */
extern struct operation *operations;
extern size_t operation_count;
struct operation *operation_add(CUstream stream, const struct work *work, uint64_t gap);
bool operation_is_done(const struct operation *operation);
void operation_wait(const struct operation *operation);
void schedule_after(CUstream stream, struct operation *operation);
void schedule_all(void);

/* host_functions.c */
void host_functions_wake(void);

/* contexts.c */
int device_count(void);
CUcontext context_current(void);

/* streams.c. A stream is null if the handle is a default one and no context is current. */
extern CUstream streams;
CUstream stream_of(CUstream handle);
CUresult stream_admit(CUstream stream, uint64_t call_end);
void stream_occupy(CUstream stream);
CUresult stream_submit(CUstream stream, const struct work *work, uint64_t call_end);
CUresult stream_wait(CUstream stream);
CUresult context_wait(CUcontext context);

/* capture.c */
CUresult capture_invalidate(CUgraph graph, CUresult error);
CUresult capture_check_unsafe_call(void);
uint64_t capture_id_of(CUstream stream);
void capture_add(CUstream stream, const struct work *work);
void capture_join(CUstream stream, uint64_t id, const struct frontier *frontier);
void frontier_add(struct frontier *frontier, const CUgraphNode *nodes, size_t count);

/* kernels.c */
CUresult kernel_work(struct work *work, CUfunction kernel, struct shape shape, void **arguments);

/* memory.c */
struct location location_of(const void *address);
enum place place_of(const void *address);

/* copies.c */
struct work copy_work(void *to, const void *from, size_t bytes);
struct work fill_work(void *to, uint32_t pattern, size_t bytes);
void work_move_data(const struct work *work);

/* Made from NVIDIA's cudaTypedefs.h when the driver is built. Oldest first; a null name ends it. */
extern const struct form {
    const char *name;
    int since;
    int (*function)(void);
} forms[];

#pragma GCC visibility pop
