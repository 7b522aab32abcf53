/* The functions of libc, or of another preload, that our exports stand in front of. */
#pragma once

#include <stdint.h>

/* The first definition after our library's. It takes no lock and allocates nothing. */
uintptr_t next_definition(const char *name);

/* The real dlvsym(), or dlsym() if `version` is null; and a call to it from our own frame. */
uintptr_t next_lookup_function(const char *version);
uintptr_t next_lookup(void *handle, const char *name, const char *version);

/* The real dlclose(). */
uintptr_t next_close_function(void);
