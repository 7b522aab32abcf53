/* How the driver and the runtime tell the simulated CUPTI of their calls, once that has started. */
#pragma once

#include <cuda.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

struct operation;

struct call_site {
    const char *function;
    _Atomic uint32_t id; /* CUPTI's for the function, or 0 until its first call */
};

struct call {
    struct call_site *site;
    const char *kernel;
    int result;
    struct call *outer; /* this and the rest are the tracer's */
    bool is_announced;
    uint32_t correlation;
    uint64_t start, data;
    const struct operation *first, *last;
};

/* The last two are called with the driver's lock held. */
struct tracer {
    void (*enter)(struct call *call);
    void (*leave)(struct call *call);
    void (*count_call)(void);
    void (*note_operation)(const struct operation *operation);
};

/* The driver's side. */
extern struct tracing {
    const struct tracer *_Atomic tracer;
    CUcontext (*current_context)(void);
} simulated_tracing;

/* Null if the driver is not the simulated one. */
static inline struct tracing *tracing_find(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    return driver ? dlsym(driver, "simulated_tracing") : NULL;
}

/* Evaluates `body` as a call of the function in which it stands. */
#define TRACED_BY(tracing, kernel_name, body)                                                      \
    ({                                                                                             \
        static struct call_site site = {__func__};                                                 \
        const struct tracer *tracer = (tracing)->tracer;                                           \
        struct call call = {&site, kernel_name};                                                   \
        if (tracer)                                                                                \
            tracer->enter(&call);                                                                  \
        call.result = body;                                                                        \
        if (tracer)                                                                                \
            tracer->leave(&call);                                                                  \
        call.result;                                                                               \
    })
