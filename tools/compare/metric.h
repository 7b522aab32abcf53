/* What `diff` compares and `check` limits. */
#pragma once

#include "dump/read/totals.h"
#include "preload/options/values.h"

enum metric { METRIC_HOST, METRIC_DEVICE, METRIC_CALLS, METRIC_BYTES, METRIC_ERRORS, METRIC_COUNT };

/* As the output has them. */
extern const char *const metric_words[METRIC_COUNT];
extern const enum unit metric_units[METRIC_COUNT];

uint64_t metric_of_total(const struct total *total, enum metric metric);

/* Exits if it is none. `where` is the argument that it is a part of. */
enum metric metric_parse(struct value word, const char *where);
