/*
 * The functions of libc, or of another preload, that our exports stand in front of. Finding them
 * takes no lock and calls nothing in libc.
 */
#pragma once

#include <link.h>

#include "buffer/base.h"

/* The loader's entries for the program and for our library. */
const struct link_map *link_map_first(void);
const struct link_map *link_map_own(void);

/* Whether the loader is amid adding or removing objects. */
bool link_map_is_changing(void);

/* The first definition in this object or a later one, or 0. */
uintptr_t link_map_find(const struct link_map *map, const char *name);

/* The first definition after our library's, or 0. */
uintptr_t next_definition(const char *name);

/* The same for one that must exist. `known` keeps it. */
uintptr_t next_definition_once(_Atomic uintptr_t *known, const char *name);

/* The real dlvsym(), or dlsym() if `version` is null; and a call to it from our own frame. */
uintptr_t next_lookup_function(const char *version);
uintptr_t next_lookup(void *handle, const char *name, const char *version);
