/*
 * Narrows traces to a window of time. Their rows, totals and recorded time are then those of the
 * calls that start in it, with all their work, and ranges are cut at its edges.
 */
#pragma once

#include "tools/input/inputs.h"

/*
 * `windows` has one for each trace, on the axis of all; `end_ns` is the first instant after it.
 * The traces as they were become `inputs->whole`. Returns an error in reading.
 */
int inputs_narrow(struct inputs *inputs, const struct period *windows);
