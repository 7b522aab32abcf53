/* The summary's first two lines. */
#pragma once

#include "tools/analysis/summary.h"

void summary_write_head(struct out *out, const struct evidence *evidence,
                        const struct subject *subject);
