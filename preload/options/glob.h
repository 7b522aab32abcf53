/* Shell patterns. fnmatch() depends on the locale and may allocate, so it cannot run in a host. */
#pragma once

#include "buffer/base.h"

/* Knows `*`, `?`, and sets such as `[a-z_]` and `[!0-9]`. */
bool glob_matches(const char *pattern, const char *text);

/* A name as people give it: also itself, and a kernel's without result, scopes or arguments. */
bool glob_names(const char *pattern, const char *name);

/* By its symbol, or by the demangled `name`, which is `symbol` itself if there is none. */
bool glob_names_function(const char *pattern, const char *name, const char *symbol);

/* For a model such as "resnet.om#1": the whole, or either side of the #. */
bool glob_names_model(const char *pattern, const char *name);
