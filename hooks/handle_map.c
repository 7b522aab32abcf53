/* The writers' side of a handle map: open addressing. */
#include "hooks/handle_map.h"

#include <sys/mman.h>

#include "buffer/lock.h"
#include "buffer/pages.h"

/* Up to this many entries a table is at most a quarter full, for speed; beyond it, half. */
#define SMALL_TABLE 16384

static void mend(struct handle_map *map)
{
    if (guard_is_torn(&map->guard)) {
        SHARED_STORE(map->table, 0);
        map->used = 0;
        map->next = NULL;
        guard_write_end(&map->guard);
    }
}

/* Most of a doubling's time is page faults, so the last insertions before it take one each. */
static bool make_room(struct handle_map *map)
{
    enum { PER_PAGE = 4096 / sizeof(struct handle_entry) };
    uintptr_t old = map->table;
    size_t left = table_count(old) / (table_count(old) > SMALL_TABLE ? 2 : 4) - map->used;
    if (left > 2 * table_count(old) / PER_PAGE)
        return true;
    uintptr_t bits = old ? 64 - (old & TABLE_BITS_MASK) + 1 : 7;
    if (!map->next)
        map->next = pages_map(sizeof(struct handle_entry) << bits);
    if (left && map->next)
        map->next[(left - 1) * PER_PAGE].handle = 0;
    if (left || !map->next)
        return left;
    uintptr_t table = (uintptr_t)map->next | (64 - bits);
    map->next = NULL;
    for (size_t i = 0; i < table_count(old); i++)
        if (table_entries(old)[i].handle)
            *handle_table_find(table, table_entries(old)[i].handle) = table_entries(old)[i];
    /* Release: the new table is whole. Pairs with the lookups in handle_map.h. */
    __atomic_store_n(&map->table, table, __ATOMIC_RELEASE);
    if (old)
        madvise(table_entries(old), table_count(old) * sizeof(struct handle_entry), MADV_DONTNEED);
    return true;
}

/* Closes the gap by moving later entries back, so that no tombstones pile up. */
static void remove_entry(struct handle_map *map, struct handle_entry *entry)
{
    struct handle_entry *entries = table_entries(map->table);
    size_t mask = table_count(map->table) - 1;
    size_t gap = (size_t)(entry - entries);
    for (size_t i = (gap + 1) & mask; entries[i].handle; i = (i + 1) & mask) {
        size_t home = table_home(map->table, entries[i].handle);
        if (((i - home) & mask) >= ((i - gap) & mask)) {
            shared_copy(&entries[gap], &entries[i], sizeof(*entry));
            gap = i;
        }
    }
    shared_copy(&entries[gap], &(struct handle_entry){0}, sizeof(*entry));
    map->used--;
}

struct handle_entry *handle_map_held_find(struct handle_map *map, uint64_t handle)
{
    mend(map);
    struct handle_entry *entry = map->table ? handle_table_find(map->table, handle) : NULL;
    return entry && entry->handle ? entry : NULL;
}

void handle_map_held_put(struct handle_map *map, uint64_t handle, struct handle_value value)
{
    mend(map);
    guard_write_begin(&map->guard);
    if (handle && make_room(map)) {
        struct handle_entry *entry = handle_table_find(map->table, handle);
        map->used += !entry->handle;
        shared_copy(entry, &(struct handle_entry){handle, 1, value}, sizeof(*entry));
    }
    guard_write_end(&map->guard);
}

void handle_map_held_remove(struct handle_map *map, uint64_t handle)
{
    struct handle_entry *entry = handle_map_held_find(map, handle);
    if (!entry)
        return;
    guard_write_begin(&map->guard);
    remove_entry(map, entry);
    guard_write_end(&map->guard);
}

bool handle_map_get_locked(struct handle_map *map, uint64_t handle, struct handle_value *value)
{
    if (!tables_lock())
        return false;
    mend(map);
    bool found = handle_map_peek(map, handle, value);
    tables_unlock();
    return found;
}

uint64_t handle_map_first_slowly(struct handle_map *map, uint64_t handle)
{
    struct handle_value value;
    return handle_map_get(map, handle, &value) ? value.first : 0;
}

void handle_map_create(struct handle_map *map, uint64_t handle, struct handle_value value)
{
    if (!tables_lock())
        return;
    handle_map_held_put(map, handle, value);
    tables_unlock();
}

bool handle_map_retain(struct handle_map *map, uint64_t handle)
{
    if (!tables_lock())
        return false;
    struct handle_entry *entry = handle_map_held_find(map, handle);
    if (entry)
        entry->references++;
    tables_unlock();
    return entry;
}

void handle_map_share(struct handle_map *map, uint64_t handle, struct handle_value value)
{
    if (!tables_lock())
        return;
    struct handle_entry *entry = handle_map_held_find(map, handle);
    if (entry) {
        entry->references++;
        guard_write_begin(&map->guard);
        SHARED_STORE(entry->value.first, entry->value.first == value.first ? value.first : 0);
        SHARED_STORE(entry->value.second, entry->value.second == value.second ? value.second : 0);
        guard_write_end(&map->guard);
    } else {
        handle_map_held_put(map, handle, value);
    }
    tables_unlock();
}

bool handle_map_release(struct handle_map *map, uint64_t handle, struct handle_value *value)
{
    if (!tables_lock())
        return false;
    struct handle_entry *entry = handle_map_held_find(map, handle);
    bool last = entry && --entry->references == 0;
    if (last) {
        *value = entry->value;
        handle_map_held_remove(map, handle);
    }
    tables_unlock();
    return last;
}

void handle_map_forget(struct handle_map *map, uint64_t handle)
{
    if (!tables_lock())
        return;
    handle_map_held_remove(map, handle);
    tables_unlock();
}

void handle_map_forget_if(struct handle_map *map,
                          bool (*is_gone)(struct handle_value value, uint64_t context),
                          uint64_t context)
{
    if (!tables_lock())
        return;
    mend(map);
    guard_write_begin(&map->guard);
    for (size_t i = 0; i < table_count(map->table); i++) {
        struct handle_entry *entry = &table_entries(map->table)[i];
        while (entry->handle && is_gone(entry->value, context))
            remove_entry(map, entry);
    }
    guard_write_end(&map->guard);
    tables_unlock();
}
