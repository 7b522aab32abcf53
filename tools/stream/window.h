/* Turns the flags that choose a part of a run into times. Both functions exit on failure. */
#pragma once

#include "tools/cli/window_flags.h"
#include "tools/input/inputs.h"

/* Checks the step mark and keeps it. Returns from the start of the steps to their end, if any. */
struct period window_find(struct inputs *inputs, const struct window_flags *flags);

/* The same, and then narrows the traces if the flags ask for that. */
void window_apply(struct inputs *inputs, const struct window_flags *flags);
