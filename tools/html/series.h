/* What the page draws over time. Each writes members of a JSON object, with a comma after each. */
#pragma once

#include "tools/html/bins.h"
#include "tools/input/inputs.h"

/*
 * Time in calls, busy devices and bytes copied. Returns an error in reading. Only such a pass can
 * tell whether any call belongs to a model.
 */
int series_write_calls(struct out *out, const struct inputs *inputs, struct axis axis,
                       bool *saw_model);

/* Clocks, power and temperature. */
void series_write_samples(struct out *out, const struct inputs *inputs, struct axis axis);
