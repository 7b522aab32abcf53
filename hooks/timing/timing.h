/* What a runtime does around a call to learn device times, when the DEVICE_TIME option is on. */
#pragma once

#include <string.h>

#include "buffer/span.h"
#include "hooks/hook.h"

/* The calling thread's way into the trace. Only that thread may use it, and only during the step.
 */
struct span_sink {
    uint32_t tid;
    /* Counts operations whose time is wanted. Those that never get a span are "uncollected". */
    void (*ask)(struct span_sink *sink, uint64_t count);
    void (*add)(struct span_sink *sink, const struct span *span);
};

/*
 * Both steps lie outside the call's timestamps. They may call the runtime's real functions but must
 * not wait for the device, and are only for functions without floating-point arguments or results.
 * errno is restored after each. The invocation has its `real`, `linker` and `sink`, and `kept`
 * starts as zeroes. Either step may be null.
 */
struct timing {
    /* Follows the decoder's `before`. It may change the arguments, and put a stand-in in `real`. */
    void (*before)(struct invocation *invocation, const struct function *function);
    /* Follows the decoder's `after`, and also a failure. The call has its start and duration. */
    void (*after)(struct invocation *invocation, const struct function *function);
};

/* A runtime's part in device timing. */
struct timer {
    /* Asked once for each function of each library. Null if the function needs no step. */
    const struct timing *(*timing_for)(const struct function *function);
    /* At exit, before the runtime's own destructors, if it is still loaded. It must not wait. */
    void (*drain)(struct span_sink *sink, const struct linker *linker);
    /* In a forked child, where all that was pending is the parent's. It must not call the runtime.
     */
    void (*forget)(void);
    /* The library at these addresses has run its destructors. It must not be called any more. */
    void (*unload)(uintptr_t start, uintptr_t end);
};

struct named_timing {
    const char *name; /* a final '*' matches anything */
    const struct timing *timing;
};

/* The table ends with a null name. A function may have none. */
static inline const struct timing *timing_named(const struct named_timing *table, const char *name)
{
    for (; name && table->name; table++) {
        size_t length = strcspn(table->name, "*");
        if (strncmp(name, table->name, length) == 0 && (table->name[length] || !name[length]))
            return table->timing;
    }
    return NULL;
}

enum { TIMING_KEPT_REAL };

/* In `before`, for a function of at most five arguments. The invocation becomes the sixth. */
static inline void timing_stand_in(struct invocation *invocation, uintptr_t function)
{
    invocation->kept[TIMING_KEPT_REAL] = invocation->real;
    invocation->real = function;
    argument_replace(invocation, 6, (uintptr_t)invocation);
}

ALWAYS_INLINE bool timing_succeeded(const struct invocation *invocation)
{
    return !call_has(invocation->call, FIELD_STATUS) && !call_is(invocation->call, FLAG_FAILED);
}

ALWAYS_INLINE uint64_t timing_call_end(const struct invocation *invocation)
{
    return invocation->call->start + invocation->call->duration;
}

/* In `after`: the call's span, as yet without times. */
ALWAYS_INLINE struct span timing_span(const struct invocation *invocation)
{
    const struct call *call = invocation->call;
    return (struct span){.call_start = call->start,
                         .work = {call->work.words[0], call->work.words[1]},
                         .function = (uint32_t)call->function,
                         .tid = invocation->sink->tid};
}

/* Whether calls of this function are kernels, copies or fills. */
static inline bool timing_is_wanted(const struct function *function)
{
    return function->category == CATEGORY_LAUNCH || function->category == CATEGORY_MEMCPY ||
           function->category == CATEGORY_MEMSET;
}

static inline bool timing_skips_hidden(const struct function *function)
{
    return timing_is_wanted(function) && !function->runtime->timer_sees_hidden_work;
}
