/* What the page draws besides time. Each writes a member of a JSON object. */
#pragma once

#include "dump/base/json.h"
#include "dump/read/totals.h"

/* For each function in turn, while there is room: its durations, four buckets to a doubling. */
void shapes_write_histograms(struct json *json, const struct totals *totals);

/* The durations in the table of `--by step`, in a bounded number of groups of step numbers. */
void shapes_write_steps(struct json *json, const struct table *steps);
