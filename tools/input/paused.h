/* Processes that were never started, while others of their run were recorded. */
#pragma once

#include "tools/input/inputs.h"

bool trace_stayed_paused(const struct trace *trace);

/* Takes them out, where they would count as having done nothing, unless no trace would be left. */
void paused_set_aside(struct inputs *inputs);

/* A sentence on those that were taken out, without its full stop. */
void paused_describe(struct out *out, const struct inputs *inputs);
