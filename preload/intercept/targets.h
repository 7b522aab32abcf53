/* Decides what a library's function is to us: a row of a runtime, a user's hook, or nothing. */
#pragma once

#include "preload/intercept/sites.h"

/* By the name alone, and safe anywhere: false if no library's function of this name is wrapped. */
bool targets_may_include(const char *name);

/* Who wants the function. A library that defines it is treated differently from its callers. */
enum asker { ASKER_IMPORT, ASKER_LOOKUP };

/* What `caller`, which may be null, should get in place of `real`: a stub, or `real` itself. */
uintptr_t targets_wrap(const struct modules *modules, const struct module *caller, enum asker asker,
                       const char *name, uintptr_t real);

/* The same for a pointer that a runtime's own resolver gave for `name`. */
uintptr_t targets_wrap_resolved(const struct modules *modules, const struct runtime *runtime,
                                const char *name, uintptr_t real);

/* The same when the resolver's decoder has chosen the row, or found that there is none. */
uintptr_t targets_wrap_as(const struct function *row, const struct runtime *runtime,
                          const char *name, uintptr_t real);
