/* What the summary says of a parallel job. */
#pragma once

#include "tools/inputs.h"

/* Returns the number of lines written. */
size_t ranks_write(struct out *out, const struct inputs *inputs);
