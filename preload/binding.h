/* Decides, for each way into a runtime, which real function a stub stands for. */
#pragma once

#include "preload/sites.h"

/* Binds the exports and patches the first objects. Returns the _exit() that comes after ours. */
uintptr_t binding_start(void);

/* Patches the objects that have been opened since. It may clear dlerror(). */
void binding_catch_up(void);

/* The same as far as it can be done without the loader's main lock. Call it backstage. */
void binding_catch_up_gently(void);

/*
 * The site for a call from `caller` to an unbound export. Null if the call is not to be recorded,
 * and then `real` is where it goes. Call it backstage.
 */
struct site *binding_choose(const struct site *export, uintptr_t caller, uintptr_t *real);

extern const struct linker binding_linker;
