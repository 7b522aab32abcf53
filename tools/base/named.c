/* Maps a name's hash and a tag to the item. Names that share a hash take the next ones. */
#include "tools/base/named.h"

#include <stdlib.h>

#include "dump/base/sort.h"
#include "dump/format/object.h"
#include "tools/base/messages.h"

void *named_at(struct set *set, const char *name, uint64_t tag, size_t size)
{
    for (uint64_t hash = object_checksum(name, strlen(name)) | 1;; hash += 2) {
        uint64_t *place = map_at(&set->places, hash, tag);
        must(set->places.error);
        const char **item = (const char **)*place;
        if (!item) {
            item = must_have(calloc(1, size));
            *item = name;
            *place = (uintptr_t)item;
            must(vector_append(&set->items, &item, sizeof(item)));
        }
        if (*item == name || strcmp(*item, name) == 0)
            return item;
    }
}

void sort_largest_first(struct set *set, size_t offset)
{
    struct vector order = {0};
    VECTOR_EACH (char *, item, set->items)
        must(pairs_add(&order, ~*(uint64_t *)(void *)(*item + offset), (uintptr_t)*item));
    must(pairs_sort_vector(&order));
    void **next = VECTOR_ITEMS(set->items, void *);
    VECTOR_EACH (struct pair, place, order)
        *next++ = (void *)place->value;
    vector_free(&order);
}
