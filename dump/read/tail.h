/* A trace's totals, in a time that does not grow with its length. */
#pragma once

#include "dump/read/trace.h"

/*
 * As trace_load() with the live files, but of a long trace it reads only the end. `tail_size` is
 * then not 0, and neither the rows nor their number are known, nor any damage.
 */
int trace_load_totals(struct trace *trace, struct out *why);

/* As trace_load() without the live files. Short of CSV_ON, it makes do with the tail after 2 s. */
int trace_load_at_exit(struct trace *trace, struct out *why);
