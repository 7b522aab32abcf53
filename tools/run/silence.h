/* Explains a run in which nothing was recorded. */
#pragma once

#include "preload/options.h"

/* The likely cause, as a clause. */
const char *silence_cause(const struct options *options, const char *command);
