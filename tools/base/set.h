/* Items that are found by their first bytes, and never move. Zeroed is empty. */
#pragma once

#include "buffer/pages.h"
#include "dump/base/map.h"

struct set {
    struct map places;
    struct vector items; /* pointers, in order of arrival; the owner may sort them */
    bool lasts;          /* until exit, and is never freed */
    struct anchor *anchors;
};

/* The item that begins with the key, or null. A key must have no padding. */
void *set_find(const struct set *set, const void *key, size_t key_size);

/* The same, but a missing item is added: `size` bytes, which are zero after the key. */
void *set_at(struct set *set, const void *key, size_t key_size, size_t size);

/* The set's copy of a text. Its address can stand for the text in other keys. */
const char *set_text(struct set *set, const char *text);

void set_free(struct set *set);
