/* Which loaded object provides a function to which. Call these inside modules_visit(). */
#pragma once

#include "preload/modules.h"

/* How many objects were loaded with the program. */
size_t modules_count_startup(const struct modules *modules);

/* Each returns the first definition outside acceltap, or 0. */
uintptr_t modules_find_startup(const struct modules *modules, const struct module *after,
                               const struct symbol_query *query);
uintptr_t modules_find_needed(const struct modules *modules, struct module *module,
                              const struct symbol_query *query);

/* What the loader would bind for `caller`, which may be null, had acceltap not been preloaded. */
uintptr_t modules_find_for(const struct modules *modules, struct module *caller,
                           const struct symbol_query *query);
