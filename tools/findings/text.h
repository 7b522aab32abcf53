/* Findings as people read them. */
#pragma once

#include "tools/findings/rules.h"

/* One line for each of the first `count`, and with `has_advice` a second. */
void findings_write(struct out *out, const struct vector *findings, size_t count, bool has_advice);

/* All of them, or a line that says that there are none.  */
void findings_write_all(struct out *out, const struct vector *findings);
