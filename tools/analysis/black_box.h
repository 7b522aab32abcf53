/* For a process that was killed or is hanging: the call each thread is in, and those before it. */
#pragma once

#include "tools/inputs.h"

/* Returns the number of lines written. */
size_t black_box_write(struct out *out, const struct inputs *inputs);
