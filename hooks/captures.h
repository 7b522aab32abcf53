/* Knows which streams and events have joined a capture. Any thread may use it. Zeroed is empty. */
#pragma once

#include "hooks/family_map.h"
#include "hooks/hook.h"

struct captures {
    struct family_map members; /* a stream's key or an event's: {the capture that it has joined} */
    struct handle_map lists; /* a capture under way: {its list, if the runtime's hooks add to it} */
    _Atomic uint64_t count;
};

ALWAYS_INLINE bool captures_are_open(struct captures *captures)
{
    return atomic_load_explicit(&captures->count, memory_order_relaxed);
}

/* The capture under way, or 0. `stream` comes from hook_new_stream(). */
uint64_t captures_of_stream(struct captures *captures, uint64_t stream);
uint64_t captures_of_event(struct captures *captures, uint64_t event);

/* The rest are about the call's stream. */
uint64_t captures_of_call(struct captures *captures, const struct call *call);

void captures_begin(struct captures *captures, const struct invocation *invocation);

/* Every stream and event that has joined leaves with it. Returns its list, or 0. */
uint32_t captures_end(struct captures *captures, const struct call *call);

void captures_forget_stream(struct captures *captures, const struct call *call);

/* An event joins the capture of the stream that signals it, and passes it on to those that wait. */
void captures_signal(struct captures *captures, const struct call *call, uint64_t event);
void captures_await(struct captures *captures, const struct call *call, uint64_t event);
