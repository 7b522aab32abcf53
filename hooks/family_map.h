/*
 * A handle map whose handles end together, as a module's kernels do. The second word of a value is
 * its family, or 0 for none, and ending a family costs only as much as it has members.
 *
 * Any thread may use it at any time. Read `members` like any handle map, but change it only
 * through these functions. Zeroed is empty.
 */
#pragma once

#include "hooks/handle_map.h"

struct family_map {
    struct handle_map members;
    struct handle_map neighbours; /* a member: {the one before it, the one after it} */
    struct handle_map families;   /* {its first member} */
};

/* It replaces whatever had this handle before. */
void family_map_create(struct family_map *map, uint64_t handle, struct handle_value value);

void family_map_forget(struct family_map *map, uint64_t handle);

/* These forget the members of one family, and of every family. */
void family_map_end(struct family_map *map, uint64_t family);
void family_map_end_all(struct family_map *map);
