/*
 * Device times from CUPTI, for the CUDA driver's kernels, copies, fills and graphs.
 *
 * CUPTI gives each call an id, which a callback stores with the call. Its records come back in
 * buffers, on any thread. The host's threads turn them into spans during their own timed calls.
 */
#pragma once

#include "hooks/cupti/api.h"
#include "hooks/gpu/timer.h"

extern const struct runtime cupti_runtime;

/* session.c */

enum cupti_state {
    CUPTI_UNWANTED, /* from the start, or from now on */
    CUPTI_UNTRIED,
    CUPTI_TRACING,
    CUPTI_PAUSED,
};

extern HIDDEN _Atomic enum cupti_state cupti_state;
extern HIDDEN struct cupti_api cupti; /* set before it is first CUPTI_TRACING */

/* The thread is inside CUPTI for us, so its calls of the driver are not the host's. */
extern HIDDEN THREAD_LOCAL bool cupti_is_calling;

/* Before the first timed call, if the options allow CUPTI. */
void cupti_allow(void);

/* During a visit: starts or resumes tracing, unless another thread is about to. */
void cupti_start(const struct invocation *invocation);
void cupti_pause(void);

/* Has CUPTI return the buffers whose work is done; at the process's end, all of them. */
void cupti_flush(void);
void cupti_end(void);

/* In a forked child. */
void cupti_forget(void);

DECODER(cupti_give_way); /* before the host's own use of CUPTI */

/* timer.c */

extern const struct tracer cupti_tracer;

/* Whether the driver's function of this symbol is traced. */
bool cupti_traces(const char *symbol);
cupti_call_handler cupti_on_call;

/* calls.c: the latest traced calls. Any thread may add or find one at any time. */

struct traced_call {
    uint32_t correlation;
    uint32_t list; /* that it executes, or 0 */
    uint16_t function;
    uint16_t laps; /* that the ring has passed it by */
    uint32_t tid;
    uint64_t owed; /* the records that are expected, and have not come */
    uint64_t start;
    uint64_t work[2];
};

bool cupti_calls_prepare(void);

/* Returns its place. */
uint32_t cupti_call_add(const struct traced_call *call);

/* For a kernel that has got its name only as its call returned. */
void cupti_call_rename(uint32_t place, uint64_t word);

/* For the thread that collects, or one whose call has failed. */
void cupti_call_set_owed(uint32_t place, uint64_t owed);

/* `place` is where the last one was found, and is updated. */
bool cupti_call_find(uint32_t correlation, uint32_t *place, struct traced_call *call);

/* buffers.c */

cupti_buffer_request cupti_on_request;
cupti_buffer_return cupti_on_return;

struct cupti_buffer {
    struct cupti_buffer *next;
    size_t used;
    uint64_t ns; /* one instant on CUPTI's clock and in ticks, soon after its records */
    uint64_t ticks;
    uint8_t data[];
};

/* Those that CUPTI has returned, latest first. */
extern HIDDEN struct cupti_buffer *_Atomic cupti_returned;

/* Takes them all, oldest first. Each must be recycled. */
struct cupti_buffer *cupti_buffers_take(void);
void cupti_buffer_recycle(struct cupti_buffer *buffer);
bool cupti_has_buffers(void);

/* spans.c */

/* Turns the returned buffers into spans. It waits `patience` for another thread that does. */
void cupti_collect(struct span_sink *sink, const struct linker *linker, uint32_t patience);

/* nodes.c; for the thread that collects */

/* The item that a record of a graph's node stands for, or 0. */
uint32_t cupti_item_of(const struct cupti_record *record, const struct traced_call *launch,
                       const struct linker *linker);
