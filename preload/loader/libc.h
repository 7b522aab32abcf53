/*
 * Our own way into libc. Another preload may stand in front of any function, and its wrapper may
 * not work before its constructor, after its destructor, or while the host's threads are stopped.
 */
#pragma once

#include "buffer/base.h"

/* Points our import slots at libc itself. Call it before any function of libc. */
void libc_bind_directly(void);

/* libc's own definition, or 0. */
uintptr_t libc_definition(const char *name);
