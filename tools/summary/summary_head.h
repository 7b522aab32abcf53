/* The summary's first two lines. */
#pragma once

#include "tools/summary/summary.h"

void summary_write_head(struct out *out, const struct evidence *evidence,
                        const struct subject *subject);
