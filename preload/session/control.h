/* This process's switches: see buffer/switches.h. */
#pragma once

#include "buffer/clock.h"
#include "buffer/pages.h"
#include "buffer/switches.h"

/* At a fixed address, for the trampoline. Until the trace begins, it skips no category. */
extern HIDDEN char switches_page[PAGES_UNIT];

#define SWITCHES ((struct switches *)(void *)switches_page)

/* In the parent. The page is shared, and may have changed by the time that the child first runs. */
void control_before_fork(void);
void control_after_fork(void);

/* At load and in a forked child, which takes over its parent's state but not its file. */
void control_begin(void);

/* As the trace begins, under the session's lock. */
void control_open(void);

/* The rest needs the trace to have begun, and keeps the vector registers. */
void control_turn(bool is_on);
void control_turn_devices(const uint32_t *devices, size_t count, bool is_on);
void control_subscribe(const char *pattern, bool is_on);
void control_note_model_scopes(void);
void control_look_at_timers(void);
void control_note_captures(void); /* hook_captures has changed */

/* For each call that is looked at. The first work before any start is remembered. */
void control_note_call(enum category category);

ALWAYS_INLINE void control_run_timers(void)
{
    uint64_t due = atomic_load_explicit(&SWITCHES->due_ticks, memory_order_relaxed);
    if (UNLIKELY(due != UINT64_MAX) && clock_now() >= due)
        control_look_at_timers();
}

/* Notes in the trace that a function of this category is never recorded. */
void control_note_excluded(enum category category);

/* `category` has a bit for each. `device` may be NO_DEVICE. */
bool control_is_subscribed(uint64_t model, unsigned category, uint64_t device);
