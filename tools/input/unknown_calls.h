/* Traces that lack calls, without anyone knowing how many. */
#pragma once

#include "tools/input/inputs.h"

bool unknown_calls_exist(const struct inputs *inputs);

/* As in "made at least 1,200 calls, and an unknown number are lost". */
void unknown_calls_describe(struct out *out, const struct inputs *inputs);
