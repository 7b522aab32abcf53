/* Grows a hash table, which is never more than half full. */
#include "dump/base/map.h"

#include <errno.h>

#include "buffer/pages.h"

#define FIRST_BITS 8

static bool grow(struct map *map)
{
    struct map old = *map;
    unsigned bits = GREATER(old.bits + 1, FIRST_BITS);
    struct map_entry *entries = pages_map(sizeof(*entries) << bits);
    if (!entries)
        return false;
    map->bits = bits;
    map->entries = entries;
    for (size_t i = 0; old.entries && i < 1UL << old.bits; i++)
        if (old.entries[i].first)
            *map_probe(map, old.entries[i].first, old.entries[i].second) = old.entries[i];
    map_free(&old);
    return true;
}

uint64_t *map_add(struct map *map, uint64_t first, uint64_t second)
{
    if ((!map->entries || 2 * map->count >= 1UL << map->bits) && !grow(map)) {
        map->error = -ENOMEM;
        map->spare = 0;
        return &map->spare;
    }
    map->count++;
    struct map_entry *entry = map_probe(map, first, second);
    *entry = (struct map_entry){first, second, 0};
    return &entry->value;
}

/* The entries after the hole are put in again, so that none is cut off from its first slot. */
void map_remove(struct map *map, uint64_t first, uint64_t second)
{
    struct map_entry *hole = map->count ? map_probe(map, first, second) : NULL;
    if (!hole || !hole->first)
        return;
    hole->first = 0;
    map->count--;
    size_t mask = (1UL << map->bits) - 1;
    for (size_t i = (size_t)(hole - map->entries); map->entries[i = (i + 1) & mask].first;) {
        struct map_entry moved = map->entries[i];
        map->entries[i].first = 0;
        *map_probe(map, moved.first, moved.second) = moved;
    }
}

void map_free(struct map *map)
{
    pages_unmap(map->entries, sizeof(*map->entries) << map->bits);
    *map = (struct map){0};
}
