/* Patches each object as it is loaded. */
#pragma once

#include "preload/intercept/imports.h"
#include "preload/intercept/sites.h"

/* Patches the objects that were loaded with the program. `has_run`: some of their code may have. */
void binding_start(bool has_run);

/* For the object at `address`, which is about to run its constructors, and all that came with it.
 */
void binding_note_load(uintptr_t address);

/* For objects that gave no notice. This waits for a dlopen() that is under way. */
void binding_catch_up(enum patching patching);
bool binding_is_behind(void);

/* The same as far as it can be done without waiting. Call it on the slow path. */
void binding_catch_up_gently(void);

extern const struct linker binding_linker;
