/* The views that these traces have something for. */
#pragma once

#include "dump/totals.h"
#include "tools/analysis/activity.h"

/* The last members of the page's object, which end near `limit`. Returns an error in reading. */
int tables_write(struct out *out, const struct inputs *inputs, const struct totals *totals,
                 const struct activity *activity, bool saw_model, uint64_t limit);
