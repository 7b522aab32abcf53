/* Decides whether a call is recorded. One that is not may still have something to teach us. */
#pragma once

#include "preload/call/frame.h"
#include "preload/session/control.h"

enum { FILTER_EXCLUDED = 1, FILTER_STEP_MARK = 2, FILTER_MAY_LAUNCH_STEP_MARK = 4 };

/* Before a site's first call: sets its `skip` and `attention`. Call it on the slow path. */
void filter_prepare(struct site *site, const char *symbol);

/* Without attention, a call is simply recorded. */
ALWAYS_INLINE bool filter_needs_attention(const struct site *site)
{
    return atomic_load_explicit(&SWITCHES->attention, memory_order_relaxed) & site->attention;
}

/* For a call that needs attention: whether it can be forwarded with no more ado. */
bool filter_skips(const struct site *site, struct ring *ring);

/* For one that is decoded: gives it its model, counts steps, and flags it if it is not wanted. */
void filter_decide(const struct site *site, struct ring *ring, struct open_call *open);

/* For a call that has returned, and may have learnt its model only now, as a load does. */
void filter_decide_again(const struct site *site, struct call *call);

/* For a launch that is over. Some kernels are named only by their first, which may begin a step. */
void filter_count_step_late(const struct site *site, struct call *call);
