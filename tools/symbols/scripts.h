/* Whose a file of Python is. It takes no lock, so the sampler's thread may ask too. */
#pragma once

#include "tools/symbols/sources.h"

enum owner script_owner(const char *file, const char *function);

/* Whether the text matches one of the globs, which end with null. */
bool is_among(const char *const *patterns, const char *text);

/* Beyond such a frame lie those that a forked worker has from its parent. */
bool script_starts_worker(const char *file, const char *function);
bool script_may_start_worker(const char *file);
