/* What the summary says of steps, ranges and models. */
#pragma once

#include "tools/summary/remarks.h"

/* Returns the number of lines written. */
size_t summary_write_annotations(struct out *out, const struct evidence *evidence);
