/* For a process that was killed or is hanging: the call each thread is in, and those before it. */
#pragma once

#include "tools/input/inputs.h"

/* Returns the number of lines written. */
size_t open_calls_write(struct out *out, const struct inputs *inputs);

/* One sentence on the longest of those calls, which the totals leave out. Nothing if it is brief.
 */
void open_calls_write_caveat(struct out *out, const struct inputs *inputs);

/* How long the call had been open when the trace ended. */
uint64_t open_calls_age_ns(const struct trace *trace, const struct call *open);
