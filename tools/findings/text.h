/* Findings as people read them. */
#pragma once

#include "tools/findings/rules.h"

/* One line for each of the first `count`, and a second for each of the first `advised`. */
void findings_write(struct out *out, const struct vector *findings, size_t count, size_t advised);

/* All of them, or a line that says that there are none.  */
void findings_write_all(struct out *out, const struct vector *findings);
