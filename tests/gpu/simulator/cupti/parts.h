/*
 * The simulated CUPTI's parts. It reads the driver's structures but never takes the driver's lock,
 * and no function of a client is called with that lock held.
 */
#pragma once

#include <cupti.h>
#include <time.h>

#include "tests/gpu/simulator/driver/graph.h"

#pragma GCC visibility push(hidden)

enum { MOST_CALLBACK_IDS = 1024 };

static inline uint64_t time_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* calls.c */
CUptiResult calls_attach(void);

/* callbacks.c */
CUpti_CallbackDomain domain_of(const struct call *call);
uint32_t callback_id_of(const struct call *call);
void callbacks_run(struct call *call, CUpti_ApiCallbackSite site, CUcontext context);
void callbacks_reset(void);

/* records.c. The first returns whether the operation's kind is enabled. */
bool record_operation(const struct operation *operation, uint32_t correlation);
void record_external_ids(const struct call *call);
void record_call(const struct call *call);
size_t record_size(CUpti_ActivityKind kind);

/* buffers.c. An operation's record gets its times when its buffer is delivered. */
void buffers_add(const void *record, const struct operation *operation);

/* timestamps.c. A scale takes the device's times to the client's clock. */
struct scale {
    uint64_t device, client;
    double rate;
};
uint64_t timestamp_now(void);
struct scale scale_now(void);
uint64_t scale_apply(const struct scale *scale, uint64_t time);

/* Made from NVIDIA's headers when the library is built: the driver's, then the runtime's. */
extern const struct callback_name {
    const char *name, *function;
} callback_names[2][MOST_CALLBACK_IDS];
extern const char *const result_names[CUPTI_ERROR_UNKNOWN + 1];

#pragma GCC visibility pop
