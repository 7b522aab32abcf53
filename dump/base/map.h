/* A hash table from two words to one. Zeroed is empty. */
#pragma once

#include "buffer/base.h"

struct map_entry {
    uint64_t first; /* never 0 */
    uint64_t second;
    uint64_t value;
};

struct map {
    struct map_entry *entries;
    unsigned bits;
    size_t count;
    int error;      /* memory ran out, */
    uint64_t spare; /* and this stood in for a new key's value */
};

uint64_t *map_add(struct map *map, uint64_t first, uint64_t second);
void map_remove(struct map *map, uint64_t first, uint64_t second);
void map_free(struct map *map);

ALWAYS_INLINE size_t map_slot(const struct map *map, uint64_t first, uint64_t second)
{
    uint64_t mixed = slot_of(first, 64) ^ second;
    return slot_of(mixed ^ mixed >> 32, map->bits);
}

/* The entry with this key, or the empty one where it would go. */
ALWAYS_INLINE struct map_entry *map_probe(const struct map *map, uint64_t first, uint64_t second)
{
    for (size_t i = map_slot(map, first, second);; i = (i + 1) % (1UL << map->bits)) {
        struct map_entry *entry = &map->entries[i];
        if (LIKELY(entry->first == first && entry->second == second) || !entry->first)
            return entry;
    }
}

/* The key's value, or 0 if it has none. */
ALWAYS_INLINE uint64_t map_get(const struct map *map, uint64_t first, uint64_t second)
{
    const struct map_entry *entry = map->count ? map_probe(map, first, second) : NULL;
    return entry && entry->first ? entry->value : 0;
}

/* The key's value, which starts as 0. It stays in place until another key comes or goes. */
ALWAYS_INLINE uint64_t *map_at(struct map *map, uint64_t first, uint64_t second)
{
    struct map_entry *entry = map->count ? map_probe(map, first, second) : NULL;
    return LIKELY(entry && entry->first) ? &entry->value : map_add(map, first, second);
}
