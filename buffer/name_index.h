/*
 * Finds a name of names.h by its text. Adding needs the tables lock. Finding needs none, and may
 * miss a name that is being added.
 */
#pragma once

#include "buffer/names.h"

/* What tells one name from another. */
struct name_key {
    const char *text;
    size_t length;
    unsigned kind;
    unsigned category;
};

uint64_t name_hash(const char *text, size_t length);

/* Null if there is none. */
const struct name *name_index_find(const struct name_key *key);

/* Before each name_index_add(). False if there is no memory, though a few urgent names still fit.
 */
bool name_index_make_room(bool is_urgent);

/* For a name that is whole, at this place: see name_blocks.h. */
void name_index_add(const struct name_key *key, uint32_t place);
