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

struct handle_map {
    struct table_guard guard;
    uintptr_t table; /* the entries' address plus the hash's shift, so that one load gives both */
    size_t used;
    struct handle_entry *next; /* the empty table that it is about to grow into, or null */
};

#define TABLE_BITS_MASK ((uintptr_t)63)

ALWAYS_INLINE struct handle_entry *table_entries(uintptr_t table)
{
    return (struct handle_entry *)(table & ~TABLE_BITS_MASK);
}

ALWAYS_INLINE size_t table_count(uintptr_t table)
{
    return table ? (size_t)1 << (64 - (table & TABLE_BITS_MASK)) : 0;
}

ALWAYS_INLINE size_t table_home(uintptr_t table, uint64_t handle)
{
    return slot_of(handle, 64 - (table & TABLE_BITS_MASK));
}

/* The slot that holds `handle`, or the empty one where it would go. */
ALWAYS_INLINE struct handle_entry *handle_table_find(uintptr_t table, uint64_t handle)
{
    for (size_t i = table_home(table, handle);; i = (i + 1) & (table_count(table) - 1)) {
        uint64_t found = SHARED_LOAD(table_entries(table)[i].handle);
        if (LIKELY(found == handle) || !found)
            return &table_entries(table)[i];
    }
}

ALWAYS_INLINE bool handle_map_peek(struct handle_map *map, uint64_t handle,
                                   struct handle_value *value)
{
    uintptr_t table = __atomic_load_n(&map->table, __ATOMIC_ACQUIRE);
    if (UNLIKELY(!table))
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

/* The value, or zeroes for an unknown handle. */
static inline struct handle_value handle_map_value(struct handle_map *map, uint64_t handle)
{
    struct handle_value value;
    return handle_map_get(map, handle, &value) ? value : (struct handle_value){0};
}

/* For the hot path, and calls nothing: the value's first word; 0 also if a change is under way. */
ALWAYS_INLINE uint64_t handle_map_try(struct handle_map *map, uint64_t handle)
{
    uint64_t version = guard_read_begin(&map->guard);
    uintptr_t table = __atomic_load_n(&map->table, __ATOMIC_ACQUIRE);
    if (UNLIKELY(!table))
        return 0;
    /* An empty entry is all zeroes. */
    uint64_t first = SHARED_LOAD(handle_table_find(table, handle)->value.first);
    return LIKELY(guard_read_end(&map->guard, version)) ? first : 0;
}

/*
 * The same, and cheaper, for a map whose entries are never changed or removed: a word that is
 * found is right, with no need for the guard.
 */
ALWAYS_INLINE uint64_t handle_map_try_constant(struct handle_map *map, uint64_t handle)
{
    uintptr_t table = __atomic_load_n(&map->table, __ATOMIC_ACQUIRE);
    if (UNLIKELY(!table))
        return 0;
    for (size_t i = table_home(table, handle);; i = (i + 1) & (table_count(table) - 1)) {
        const struct handle_entry *entry = &table_entries(table)[i];
        uint64_t found = SHARED_LOAD(entry->handle);
        if (LIKELY(found == handle))
            return SHARED_LOAD(entry->value.first);
        if (!found)
            return 0;
    }
}

uint64_t handle_map_first_slowly(struct handle_map *map, uint64_t handle);

/* The value's first word, or 0 for an unknown handle. */
ALWAYS_INLINE uint64_t handle_map_first(struct handle_map *map, uint64_t handle)
{
    uint64_t first = handle_map_try(map, handle);
    return LIKELY(first) ? first : handle_map_first_slowly(map, handle);
}

/* A new object with one reference. It replaces whatever had this handle before. */
void handle_map_create(struct handle_map *map, uint64_t handle, struct handle_value value);

/* Adds a reference. Returns false for an unknown handle. */
bool handle_map_retain(struct handle_map *map, uint64_t handle);

/* Creates the handle, or adds a reference and zeroes the words of its value that differ. */
void handle_map_share(struct handle_map *map, uint64_t handle, struct handle_value value);

void handle_map_forget(struct handle_map *map, uint64_t handle);

/* Goes through the whole map. For what happens often, see family_map.h. */
void handle_map_forget_if(struct handle_map *map,
                          bool (*is_gone)(struct handle_value value, uint64_t context),
                          uint64_t context);

/* Drops a reference. Returns true when it was the last, and the handle is forgotten. */
bool handle_map_release(struct handle_map *map, uint64_t handle, struct handle_value *value);

/* For a caller that holds the tables lock. An entry is null if unknown, and moves at any change. */
struct handle_entry *handle_map_held_find(struct handle_map *map, uint64_t handle);
void handle_map_held_put(struct handle_map *map, uint64_t handle, struct handle_value value);
void handle_map_held_remove(struct handle_map *map, uint64_t handle);
