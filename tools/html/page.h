/* The report as one HTML file that works offline. */
#pragma once

#include "tools/summary/summary.h"

/* Runs the request's analysis. Returns an error in reading, or that of a view. */
int html_write(struct out *out, const struct view_request *request, const struct subject *subject);
