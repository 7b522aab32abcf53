/*
 * Points a module's import slots at our stubs. This reaches the callers that our exports cannot:
 * those linked against a build without symbol versions, and those opened with RTLD_DEEPBIND. It
 * also ties each caller to its own copy of a runtime that was loaded late.
 */
#pragma once

#include "preload/modules.h"

/* The loader must have finished relocating the module. */
void imports_patch(struct modules *modules, struct module *module);
