/* Where the Python of a running or killed process is, when no call explains why it stands still. */
#pragma once

#include "tools/input/inputs.h"

/* Returns the number of lines. */
size_t no_call_write(struct out *out, const struct inputs *inputs);
