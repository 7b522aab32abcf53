/* Shell patterns. fnmatch() depends on the locale and may allocate, so it cannot run in a host. */
#pragma once

#include "buffer/base.h"

/* Knows `*`, `?`, and sets such as `[a-z_]` and `[!0-9]`. */
bool glob_matches(const char *pattern, const char *text);
