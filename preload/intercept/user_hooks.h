/* The HOOK option: which functions of which libraries it asks for. */
#pragma once

#include "preload/loader/modules.h"

/* Whether some pattern covers this function, in whichever library. */
bool user_hooks_may_match(const char *name);

/* Whether to wrap the function of this library. One that must be refused is noted, and is not. */
bool user_hooks_match(const struct modules *modules, const struct module *library,
                      const char *name);

/* At exit, on the slow path: says which functions were refused, and which patterns matched nothing.
 */
void user_hooks_report(bool has_trace);
