/* Where a process's Python was while it made no call, as `acceltap run` saw it from outside. */
#pragma once

#include "dump/read/trace.h"
#include "tools/base/containers.h"

#define HOST_SAMPLES_FILE "host_samples.msgpack"

/* The user's innermost frame, or else the innermost. With no frame, all is empty. */
struct host_place {
    const char *file;
    const char *function;
    const char *callee; /* the library's function that it has called, or empty */
    uint64_t line;
};

struct host_sample {
    uint64_t time_ns;
    uint64_t weight_ns; /* the time that it stands for; of a latest one, since its thread's call */
    uint32_t tid;
    uint32_t place;
    char state; /* as in /proc */
};

/* Zeroed is empty. */
struct host_samples {
    struct vector places; /* struct host_place */
    struct vector samples;
    struct vector latest; /* of each thread that was last seen outside a call */
};

/* With times on the monotonic clock. */
int host_samples_write(const struct host_samples *samples, const struct folder *folder);

/*
 * With times from `offset_ns` at the trace's origin, and texts from text_keep(). May give none.
 * Samples from a pause are left out.
 */
void host_samples_load(struct host_samples *samples, const struct trace *trace, uint64_t offset_ns);

void host_samples_free(struct host_samples *samples);

/* Weights by place and state, under a key of the caller's. Zeroed is empty. */
struct vote {
    const void *key;
    const struct host_place *place;
    uint64_t waits; /* 0 or 1 */
    uint64_t weight_ns;
};

/* Adds the thread's samples in this time to a set of struct vote, or else the main thread's. */
uint64_t host_samples_vote(const struct host_samples *samples, struct set *votes, const void *key,
                           struct period time, uint32_t tid, uint32_t main_tid);

/* The line with most of a key's votes. `share` is in percent, and 0 if there are none. */
struct verdict {
    struct host_place place;
    bool waits;
    unsigned share;
    uint64_t weight_ns;
};

struct verdict votes_decide(const struct set *votes, const void *key);

/* As in "waits in Queue.get". */
void out_activity(struct out *out, const struct host_place *place, bool waits);

/* As in "train.py:37". */
void out_host_place(struct out *out, const struct host_place *place);

static inline const struct host_place *host_sample_place(const struct host_samples *samples,
                                                         const struct host_sample *sample)
{
    return VECTOR_ITEMS(samples->places, struct host_place) + sample->place;
}
