/* The files that are made from a trace, by the same code at exit and afterwards. */
#pragma once

#include "dump/rows.h"
#include "dump/totals.h"

#define CALLS_FILE "calls.csv"
#define TOTALS_FILE "totals.csv"
#define PROFILE_FILE "profile.json"

/* With several traces, a last column names each row's. Returns an error in reading. */
int calls_write_csv(struct out *out, const struct trace *traces, size_t count,
                    progress_function *progress);

/* One JSON object. `totals` are those of this trace alone. */
void profile_write_json(struct out *out, const struct trace *trace, const struct totals *totals);

/*
 * Writes the files into the trace's folder, each under its final name only when it is whole, and
 * PROFILE_FILE last. One failure does not stop the others; `why` words the first.
 */
int results_write(const struct trace *trace, progress_function *progress, struct out *why);
