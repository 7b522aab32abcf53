/*
 * Binds a lazy slot at its first use, as the loader would. Until then nobody can say which library
 * will serve it: another may be opened, or the present one closed.
 */
#pragma once

#include "preload/loader/modules.h"

bool lazy_is_used_by(const struct module *module);

/* From now on the module's unbound slots come to us first. Call it inside modules_visit(). */
bool lazy_take_over(const struct module *module);

/* Whether any module has a `kept` library. */
extern _Atomic bool lazy_keeps_libraries HIDDEN;
