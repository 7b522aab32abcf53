/* Which loaded object provides a function to which. Call these inside modules_visit(). */
#pragma once

#include "preload/loader/modules.h"

/* How many objects were loaded with the program. */
size_t modules_count_startup(const struct modules *modules);

/* The first definition outside acceltap among those, or 0. `after` may be null. */
uintptr_t modules_find_startup(const struct modules *modules, const struct module *after,
                               const struct symbol_query *query);

/*
 * The same among the objects that were opened together with `caller`, and all that they need. With
 * `is_after`, as for RTLD_NEXT. 0 if `caller` is null or was loaded with the program.
 */
uintptr_t modules_find_local(const struct modules *modules, struct module *caller, bool is_after,
                             const struct symbol_query *query);
