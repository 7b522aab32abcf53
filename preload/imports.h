/*
 * Points a module's import slots at our stubs. This reaches the callers that our exports cannot:
 * those linked against a build without symbol versions, and those opened with RTLD_DEEPBIND,
 * and the functions that the HOOK option names. It also ties each caller to its own copy of a
 * runtime that was loaded late.
 */
#pragma once

#include "preload/modules.h"

enum patching {
    PATCH_PROBES, /* nothing is to be wrapped yet: only take our exports out of weak references */
    PATCH_UNUSED, /* none of its code has run */
    PATCH_FRESH,  /* at most its constructors have run */
    PATCH_IN_USE,
};

/* The loader must have finished relocating the module. */
void imports_patch(struct modules *modules, struct module *module, enum patching patching);

struct replacement {
    const char *name; /* null at the end of a list */
    void (*function)(void);
};

/* For a library that only we use. Fails if a slot cannot be written. */
bool imports_replace(const struct module *module, const struct replacement *replacements);
