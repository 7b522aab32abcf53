/* The views that these traces have something for. */
#pragma once

#include "tools/analysis/evidence.h"

/* The last members of the page's object, which end near `limit`. Returns an error in reading. */
int tables_write(struct out *out, const struct evidence *evidence, bool saw_model, uint64_t limit);
