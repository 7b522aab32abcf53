/* Explains a run in which nothing was recorded. */
#pragma once

#include "preload/options/options.h"

/* Writes the likely cause, as a clause. */
void silence_explain(struct out *out, const struct options *options, const char *command);
