/* A short look at a part of one trace, before the pass over all of it. */
#pragma once

#include "tools/stream/analysis.h"

/* A time after which the trace has about this many rows, or 0 if it has no more in all. */
uint64_t stretch_before_end(const struct trace *trace, uint64_t rows);

/*
 * Gives the analyzer the calls from `from_ns` on, in the trace's own time, until it wants no more.
 * A few near that time may be missed. Errors are left for the full pass to find.
 */
void stretch_read(const struct trace *trace, uint64_t from_ns, const struct analyzer *analyzer,
                  const void *options);
