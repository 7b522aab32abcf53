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

/* Null if there is none. `list` is where the names begin. Room must have been made once. */
const struct name *name_index_find(const char *list, const struct name_key *key);

/* Before each name_index_add(). False if there is no memory. */
bool name_index_make_room(void);

/* For a name that is whole, at this offset in the list. */
void name_index_add(const struct name_key *key, size_t offset);
