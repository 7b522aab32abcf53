/* A thread's hold on a ring. When the thread has ended, a new one takes both over. */
#pragma once

#include "buffer/ring.h"
#include "dump/write/seal.h"
#include "hooks/timing/timing.h"

/* Any other value of the gate is the frame of the call that our own code is busy with. */
#define GATE_WIPED 0
#define GATE_OPEN 1

/* Fields take long to pack, so their record counts as this many more words towards a spill. */
#define FIELDS_SURCHARGE 8

/* In memory that a fork wipes. Only the owner uses it, except where a member says otherwise. */
struct recorder {
    _Atomic uintptr_t gate; /* keeps the owner's signal handlers out while the ring changes */
    struct getter *getters; /* the ring's, for the trampolines */
    struct ring_writer writer;
    uint32_t limit;     /* of words and surcharge, at which to fold or spill */
    uint32_t surcharge; /* for the ring's records that have fields */
    uint32_t spill_limit;
    uint32_t fold_step;
    _Atomic uint64_t due; /* the tick for the next clock pair; the exiting thread sets it to 0 */
    struct recorder *for_handlers; /* takes the calls of a handler that finds the gate shut */
    struct recorder *for_spans;    /* behind this one's gate, and taken over with it */
    struct span_sink sink;

    struct area area;    /* the ring, which never moves */
    struct area cells;   /* grows and moves under the session's lock */
    uint64_t refused_in; /* the last generation in which it could not grow */
    uint64_t uncounted;  /* calls without a cell that have been added to the lost ones */
    uint32_t number;
    pid_t tid;             /* under the session's lock */
    struct recorder *next; /* the same */
};

#define RECORDER_OF(pointer, member)                                                               \
    ((struct recorder *)(void *)((char *)(pointer)-offsetof(struct recorder, member)))

extern THREAD_LOCAL struct recorder *thread_recorder;
extern HIDDEN THREAD_LOCAL struct recorder *thread_annotations;

/* A recorder of this thread with its gate open, made if need be; or null. Call it on the slow path.
 */
struct recorder *recorder_for_thread(uintptr_t frame);
struct recorder *recorder_for_annotations(uintptr_t frame);

/* Sets `for_spans`, unless there is no memory. Call it on the slow path. */
void recorder_add_span_ring(struct recorder *recorder);

/* Spills the ring if it is full, and makes what has been learnt durable. Call it on the slow path.
 */
void recorder_service(struct recorder *recorder);

/* Adds every ring of the process to the seal. Needs the session's lock. */
int recorders_seal(struct seal *seal);

/* In a forked child, whether or not the kernel has done it. */
void recorder_forget(void);

/* The fences keep the compiler from moving the ring's stores past what a handler would see. */
ALWAYS_INLINE bool gate_is_open(const struct recorder *recorder)
{
    return atomic_load_explicit(&recorder->gate, memory_order_relaxed) == GATE_OPEN;
}

ALWAYS_INLINE void gate_set(struct recorder *recorder, uintptr_t value)
{
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(&recorder->gate, value, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

ALWAYS_INLINE bool recorder_needs_service(const struct recorder *recorder, uint32_t words,
                                          uint64_t now)
{
    atomic_signal_fence(memory_order_seq_cst);
    return words >= recorder->limit ||
           now >= atomic_load_explicit(&recorder->due, memory_order_relaxed);
}
