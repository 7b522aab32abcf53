/* Questions about the windows in which a trace was recorded. Times count from its own origin. */
#pragma once

#include "dump/read/trace.h"

/* When the window of a record made at this time ended, or UINT64_MAX if nothing was paused. */
uint64_t windows_next_pause_ns(const struct trace *trace, uint64_t time_ns);

/* The first of these windows, which are in order, that ends after `time_ns`; or their count. */
size_t windows_find(const struct vector *windows, uint64_t time_ns);
