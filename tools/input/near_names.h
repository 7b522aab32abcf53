/* Helps with a name that matches nothing. */
#pragma once

#include "tools/input/inputs.h"

#define EDITS_LONGEST 128

/* How many letters must change, whatever their case. `b` has at most EDITS_LONGEST. */
size_t edits_between(const char *a, size_t a_length, const char *b, size_t b_length);

/* Writes "; did you mean ...?" with the nearest ranges, kernels and functions, if any is near. */
void near_names_write(struct out *out, const struct inputs *inputs, const char *wanted);
