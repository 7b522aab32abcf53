/* Helps with a name that matches nothing. */
#pragma once

#include "tools/input/inputs.h"

/* Writes "; did you mean ...?" with the nearest ranges, kernels and functions, if any is near. */
void near_names_write(struct out *out, const struct inputs *inputs, const char *wanted);

/* Writes that the value of this flag matches nothing, and then the same. */
void near_names_refuse(struct out *out, const struct inputs *inputs, const char *flag,
                       const char *wanted);
