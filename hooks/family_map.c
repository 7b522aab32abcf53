/* A family is a list through its members. After a fork or with no memory, a link may be missing. */
#include "hooks/family_map.h"

#include "buffer/lock.h"

static struct handle_value value_of(struct handle_map *map, uint64_t handle)
{
    const struct handle_entry *entry = handle_map_held_find(map, handle);
    return entry ? entry->value : (struct handle_value){0};
}

static void set_previous(struct family_map *map, uint64_t member, uint64_t previous)
{
    struct handle_entry *entry = handle_map_held_find(&map->neighbours, member);
    if (entry)
        entry->value.first = previous;
}

static void leave(struct family_map *map, uint64_t handle)
{
    uint64_t family = value_of(&map->members, handle).second;
    if (!family)
        return;
    struct handle_value around = value_of(&map->neighbours, handle);
    struct handle_entry *previous = handle_map_held_find(&map->neighbours, around.first);
    if (previous)
        previous->value.second = around.second;
    else if (around.second)
        handle_map_held_put(&map->families, family, (struct handle_value){around.second, 0});
    else
        handle_map_held_remove(&map->families, family);
    set_previous(map, around.second, around.first);
    handle_map_held_remove(&map->neighbours, handle);
}

static void join(struct family_map *map, uint64_t handle, uint64_t family)
{
    uint64_t next = value_of(&map->families, family).first;
    set_previous(map, next, handle);
    handle_map_held_put(&map->neighbours, handle, (struct handle_value){0, next});
    handle_map_held_put(&map->families, family, (struct handle_value){handle, 0});
}

void family_map_create(struct family_map *map, uint64_t handle, struct handle_value value)
{
    if (!handle || !tables_lock())
        return;
    leave(map, handle);
    handle_map_held_put(&map->members, handle, value);
    if (value.second)
        join(map, handle, value.second);
    tables_unlock();
}

void family_map_forget(struct family_map *map, uint64_t handle)
{
    if (!tables_lock())
        return;
    leave(map, handle);
    handle_map_held_remove(&map->members, handle);
    tables_unlock();
}

static void end(struct family_map *map, uint64_t family)
{
    for (uint64_t member = value_of(&map->families, family).first, next; member; member = next) {
        next = value_of(&map->neighbours, member).second;
        handle_map_held_remove(&map->neighbours, member);
        handle_map_held_remove(&map->members, member);
    }
    handle_map_held_remove(&map->families, family);
}

void family_map_end(struct family_map *map, uint64_t family)
{
    if (!tables_lock())
        return;
    end(map, family);
    tables_unlock();
}

void family_map_end_all(struct family_map *map)
{
    if (!tables_lock())
        return;
    for (size_t i = 0; i < table_count(map->families.table);) {
        uint64_t family = table_entries(map->families.table)[i].handle;
        if (family)
            end(map, family);
        else
            i++;
    }
    tables_unlock();
}
