/* Finds the stack of a call, and gives each distinct one a number. */
#pragma once

#include "preload/call/frame.h"

/* As the library loads. If stacks cannot be had, it lowers the level. */
void stacks_start(void);

/* Says so, once, when there is something to record. */
void stacks_complain(void);

/* Sets FIELD_STACK in a call that has not begun. The stack already outlasts a kill. */
void stacks_capture(const struct frame *frame, struct call *call);
