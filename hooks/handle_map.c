/* The writers' side of a handle map: open addressing, at most half full. */
#include "hooks/handle_map.h"

#include <sys/mman.h>

#include "buffer/lock.h"
#include "buffer/pages.h"

static bool map_lock(struct handle_map *map)
{
    if (!tables_lock())
        return false;
    if (guard_is_torn(&map->guard)) {
        SHARED_STORE(map->table, NULL);
        guard_write_end(&map->guard);
    }
    return true;
}

static size_t table_size(uint64_t bits)
{
    return sizeof(struct handle_table) + (sizeof(struct handle_entry) << bits);
}

static bool make_room(struct handle_map *map)
{
    struct handle_table *old = map->table;
    if (old && old->used < ((size_t)1 << old->bits) / 2)
        return true;
    uint64_t bits = old ? old->bits + 1 : 6;
    struct handle_table *table = pages_map(table_size(bits));
    if (!table)
        return false;
    table->bits = bits;
    for (size_t i = 0; old && i < (size_t)1 << old->bits; i++) {
        if (old->entries[i].handle) {
            *handle_table_find(table, old->entries[i].handle) = old->entries[i];
            table->used++;
        }
    }
    /* Release: the new table is whole. Pairs with handle_map_peek(). */
    __atomic_store_n(&map->table, table, __ATOMIC_RELEASE);
    if (old)
        madvise(old, table_size(old->bits), MADV_DONTNEED);
    return true;
}

/* Closes the gap by moving later entries back, so that no tombstones pile up. */
static void table_remove(struct handle_table *table, struct handle_entry *entry)
{
    size_t mask = ((size_t)1 << table->bits) - 1;
    size_t gap = (size_t)(entry - table->entries);
    for (size_t i = (gap + 1) & mask; table->entries[i].handle; i = (i + 1) & mask) {
        size_t home = slot_of(table->entries[i].handle, (unsigned)table->bits);
        if (((i - home) & mask) >= ((i - gap) & mask)) {
            shared_copy(&table->entries[gap], &table->entries[i], sizeof(*entry));
            gap = i;
        }
    }
    SHARED_STORE(table->entries[gap].handle, 0);
    table->used--;
}

static struct handle_entry *known_entry(struct handle_map *map, uint64_t handle)
{
    struct handle_entry *entry = map->table ? handle_table_find(map->table, handle) : NULL;
    return entry && entry->handle ? entry : NULL;
}

bool handle_map_get_locked(struct handle_map *map, uint64_t handle, struct handle_value *value)
{
    if (!map_lock(map))
        return false;
    bool found = handle_map_peek(map, handle, value);
    tables_unlock();
    return found;
}

void handle_map_create(struct handle_map *map, uint64_t handle, struct handle_value value)
{
    if (!handle || !map_lock(map))
        return;
    guard_write_begin(&map->guard);
    if (make_room(map)) {
        struct handle_entry *entry = handle_table_find(map->table, handle);
        map->table->used += !entry->handle;
        shared_copy(entry, &(struct handle_entry){handle, 1, value}, sizeof(*entry));
    }
    guard_write_end(&map->guard);
    tables_unlock();
}

bool handle_map_retain(struct handle_map *map, uint64_t handle)
{
    if (!map_lock(map))
        return false;
    struct handle_entry *entry = known_entry(map, handle);
    if (entry)
        entry->references++;
    tables_unlock();
    return entry;
}

bool handle_map_release(struct handle_map *map, uint64_t handle, struct handle_value *value)
{
    if (!map_lock(map))
        return false;
    struct handle_entry *entry = known_entry(map, handle);
    bool last = entry && --entry->references == 0;
    if (last) {
        *value = entry->value;
        guard_write_begin(&map->guard);
        table_remove(map->table, entry);
        guard_write_end(&map->guard);
    }
    tables_unlock();
    return last;
}
