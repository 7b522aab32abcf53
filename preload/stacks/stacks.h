/* Finds the stack of a call, and gives each distinct one a number. */
#pragma once

#include "buffer/call.h"

/* As the library loads. If stacks cannot be had, it lowers the level. */
void stacks_start(void);

/* Says so, once, when there is something to record. */
void stacks_complain(void);

/* Sets FIELD_STACK in a call that has not begun, whose stack arguments lie at `start`. The stack
 * already outlasts a kill. */
void stacks_capture(const uint64_t *start, struct call *call);
