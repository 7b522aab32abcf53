/* Grows a hash table, which is never more than half full. */
#include "tools/export/map.h"

#include <stdlib.h>

#include "tools/command.h"

#define FIRST_BITS 8

static void grow(struct map *map)
{
    struct map old = *map;
    map->bits = GREATER(old.bits + 1, FIRST_BITS);
    map->entries = must_have(calloc(1UL << map->bits, sizeof(*map->entries)));
    for (size_t i = 0; old.entries && i < 1UL << old.bits; i++)
        if (old.entries[i].first)
            *map_probe(map, old.entries[i].first, old.entries[i].second) = old.entries[i];
    free(old.entries);
}

uint64_t *map_add(struct map *map, uint64_t first, uint64_t second)
{
    if (!map->entries || 2 * map->count >= 1UL << map->bits)
        grow(map);
    map->count++;
    struct map_entry *entry = map_probe(map, first, second);
    *entry = (struct map_entry){first, second, 0};
    return &entry->value;
}

void map_free(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}
