/* Runs the runtimes' steps for device times around calls, and takes their spans into the trace. */
#pragma once

#include "preload/call/frame.h"

/* Before a site's first call: whether its calls have steps. Call it on the slow path. */
bool timing_prepare(const struct site *site);

/* Hidden work gets no time, but what keeps the timing out of the host's sight goes on. */
ALWAYS_INLINE bool call_is_timed(const struct site *site, const struct call *call)
{
    return site->entry == ENTRY_TIMED &&
           !(call_is(call, FLAG_HIDDEN) && timing_skips_hidden(site->function));
}

/* For a call that is decoded but has not begun. Returns the function to call. */
uintptr_t timing_before(struct frame *frame);

/* For a call that has returned and is decoded. `recorder` is the one that takes its record. */
void timing_after(struct frame *frame, struct recorder *recorder, uint64_t duration);

/* Has the timers drained before all exit handlers that are registered so far. */
void timing_drain_first(void);

/* A runtime's library at these addresses is about to be unmapped. */
void timing_note_unload(uintptr_t start, uintptr_t end);

/* In a forked child. */
void timing_forget(void);
