/* Helps with a name that matches nothing. */
#pragma once

#include "tools/input/inputs.h"

/* Writes "; did you mean ...?" with the nearest ranges, kernels and functions, if any is near. */
void near_names_write(struct out *out, const struct inputs *inputs, const char *wanted);
