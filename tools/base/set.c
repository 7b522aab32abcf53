/* Maps a key's hash and size to its item. Keys that share both take the next places. */
#include "tools/base/set.h"

#include <stdlib.h>

#include "dump/format/object.h"
#include "tools/base/messages.h"

/* A leak checker reads the heap but not our mapped pages, so lasting items are listed there too. */
struct anchor {
    struct anchor *next;
    void *item;
};

static void add_anchor(struct set *set, void *item)
{
    struct anchor *anchor = must_have(malloc(sizeof(*anchor)));
    *anchor = (struct anchor){set->anchors, item};
    set->anchors = anchor;
}

/* Leaves in `place` where the item is, or where it would go. */
static void *search(const struct set *set, const void *key, size_t key_size, uint64_t place[2])
{
    place[0] = object_checksum(key, key_size) | 1;
    for (place[1] = (uint64_t)key_size << 32; set->places.count; place[1]++) {
        const struct map_entry *entry = map_probe(&set->places, place[0], place[1]);
        if (!entry->first)
            break;
        if (memcmp((void *)entry->value, key, key_size) == 0)
            return (void *)entry->value;
    }
    return NULL;
}

void *set_find(const struct set *set, const void *key, size_t key_size)
{
    uint64_t place[2];
    return search(set, key, key_size, place);
}

void *set_at(struct set *set, const void *key, size_t key_size, size_t size)
{
    uint64_t place[2];
    void *item = search(set, key, key_size, place);
    if (item)
        return item;
    item = memcpy(must_have(calloc(1, size)), key, key_size);
    *map_add(&set->places, place[0], place[1]) = (uintptr_t)item;
    must(set->places.error);
    must(vector_append(&set->items, &item, sizeof(item)));
    if (set->lasts)
        add_anchor(set, item);
    return item;
}

const char *set_text(struct set *set, const char *text)
{
    size_t size = strlen(text) + 1;
    return set_at(set, text, size, size);
}

void set_free(struct set *set)
{
    VECTOR_EACH (void *, item, set->items)
        free(*item);
    vector_free(&set->items);
    map_free(&set->places);
}
