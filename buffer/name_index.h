/*
 * Finds a name of names.h by its text. Adding needs the tables lock. Finding needs none, and may
 * miss a name that is being added.
 */
#pragma once

#include <string.h>

#include "buffer/names.h"

/* What tells one name from another. */
struct name_key {
    const char *text;
    size_t length;
    unsigned kind;
    unsigned category;
};

/* Eight bytes at a time: a program that builds its ranges' names pays for this at every push. */
ALWAYS_INLINE uint64_t name_hash(const char *text, size_t length)
{
    uint64_t hash = length;
    uint64_t word = 0;
    for (size_t i = 0; length < sizeof(word) && i < length; i++)
        hash = hash << 8 | (unsigned char)text[i];
    for (size_t i = 0; length >= sizeof(word) && i < length; i += sizeof(word)) {
        memcpy(&word, text + LESSER(i, length - sizeof(word)), sizeof(word));
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    return hash;
}

/* Null if there is none. `list` is where the names begin. */
const struct name *name_index_find(const char *list, const struct name_key *key);

/* Before each name_index_add(). False if there is no memory. */
bool name_index_make_room(void);

/* For a name that is whole, at this offset in the list. */
void name_index_add(const struct name_key *key, size_t offset);
