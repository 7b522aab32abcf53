/* Finds the stack of a call, and gives each distinct one a number. */
#pragma once

#include "buffer/ring.h"
#include "preload/stacks/script_frames.h"

/* As the library loads. If native stacks cannot be had, it lowers the level. */
void stacks_start(void);

/* Says so, once, when there is something to record. */
void stacks_complain(void);

/*
 * These set FIELD_STACK in a call that has not begun, whose stack arguments lie at `start`. The
 * stack already outlasts a kill. The first is for the level of stacks.
 */
void stacks_capture(const uint64_t *start, struct call *call);

/* Python's frames alone. An allocation also gets the native frame that made it, for its library. */
void stacks_capture_script(const uint64_t *start, const struct ring *ring, struct open_call *open,
                           bool is_allocation);

/* The thread's Python frames now, as a stack of the trace; or null. */
const struct name *stacks_name_script(void);
