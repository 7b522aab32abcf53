/* What the slices of a call and of its execution say. The caller sets their times and arrows. */
#pragma once

#include "tools/export/timeline.h"

/* A name may last only until the next slice is described. */
void slice_describe_call(struct slice *slice, const struct row *row, uint64_t id);

/* The slice's times are set. An `id` of 0 is left out. */
void slice_describe_execution(struct slice *slice, const struct row *row, uint64_t id);
