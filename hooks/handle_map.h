/*
 * What we know about a runtime's handles. Any thread may use a map at any time; lookups take no
 * lock (see table_guard.h). Zeroed is empty. A null handle is never stored.
 */
#pragma once

#include "hooks/table_guard.h"

struct handle_value {
    uint64_t first;
    uint64_t second;
};

struct handle_entry {
    uint64_t handle;
    uint64_t references;
    struct handle_value value;
};

struct handle_table {
    uint64_t bits;
    uint64_t used;
    struct handle_entry entries[];
};

struct handle_map {
    struct table_guard guard;
    struct handle_table *table;
};

/* The slot that holds `handle`, or the empty one where it would go. */
ALWAYS_INLINE struct handle_entry *handle_table_find(struct handle_table *table, uint64_t handle)
{
    unsigned bits = (unsigned)SHARED_LOAD(table->bits);
    size_t mask = ((size_t)1 << bits) - 1;
    for (size_t i = bits ? slot_of(handle, bits) : 0;; i = (i + 1) & mask) {
        uint64_t found = SHARED_LOAD(table->entries[i].handle);
        if (LIKELY(found == handle) || !found)
            return &table->entries[i];
    }
}

ALWAYS_INLINE bool handle_map_peek(struct handle_map *map, uint64_t handle,
                                   struct handle_value *value)
{
    struct handle_table *table = __atomic_load_n(&map->table, __ATOMIC_ACQUIRE);
    if (!table)
        return false;
    const struct handle_entry *entry = handle_table_find(table, handle);
    value->first = SHARED_LOAD(entry->value.first);
    value->second = SHARED_LOAD(entry->value.second);
    return SHARED_LOAD(entry->handle) != 0;
}

bool handle_map_get_locked(struct handle_map *map, uint64_t handle, struct handle_value *value);

ALWAYS_INLINE bool handle_map_get(struct handle_map *map, uint64_t handle,
                                  struct handle_value *value)
{
    uint64_t version = guard_read_begin(&map->guard);
    bool found = handle_map_peek(map, handle, value);
    return LIKELY(guard_read_end(&map->guard, version)) ? found
                                                        : handle_map_get_locked(map, handle, value);
}

/* A new object with one reference. It replaces whatever had this handle before. */
void handle_map_create(struct handle_map *map, uint64_t handle, struct handle_value value);

/* Adds a reference. Returns false for an unknown handle. */
bool handle_map_retain(struct handle_map *map, uint64_t handle);

/* Drops a reference. Returns true when it was the last, and the handle is forgotten. */
bool handle_map_release(struct handle_map *map, uint64_t handle, struct handle_value *value);
