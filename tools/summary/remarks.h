/* The summary's remarks on figures that are easily misread. */
#pragma once

#include "tools/summary/evidence.h"

/* Returns the number of lines written, which is at most `room`. */
size_t remarks_write(struct out *out, const struct evidence *evidence, size_t room);
