/* The report as one HTML file that works offline. */
#pragma once

#include "tools/summary/summary.h"

/* Returns an error in reading. */
int html_write(struct out *out, const struct inputs *inputs, const struct subject *subject);
