/* Points a module's import slots at our stubs, where they lead to a function that we record. */
#pragma once

#include "preload/loader/modules.h"

/* What may have run of a module that gave no notice of its loading. */
enum patching {
    PATCH_UNUSED,
    PATCH_FRESH, /* at most its constructors */
    PATCH_IN_USE,
};

/* The loader must have finished relocating the module. */
void imports_patch(struct modules *modules, struct module *module, enum patching patching);

/* Lists calls of this module as unseen. `which` goes on from "calls that libfoo.so". */
void imports_note_unseen(const struct module *module, const char *which);

/* Whether any have been. */
extern _Atomic bool imports_have_unseen HIDDEN;
