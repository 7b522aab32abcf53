/* Ranges that do not overlap, sorted into small leaves, so that a change moves only a few. */
#include "hooks/allocations.h"

#include "buffer/lock.h"
#include "buffer/pages.h"
#include "hooks/table_guard.h"

#define LEAF_SIZE 255 /* a page */

#define CACHED_LEAVES 64

/* In a leaf, the value is size << 1 | on the device. In the directory, it is a leaf. */
struct entry {
    uint64_t address;
    uint64_t value;
};

/* A leaf or the directory: entries in order of address. It is never unmapped. */
struct range_node {
    uint64_t count;
    struct range_node *next_spare;
    struct entry entries[];
};

static struct table_guard guard;
static struct range_node
    *directory; /* each leaf, none of which is empty, under its first address */
static size_t directory_room;
static struct range_node *spares;

/* Either makes an address in no range prove less. */
static atomic_bool has_lost_ranges;
static atomic_bool has_unmeasured;

static uint64_t range_size(struct entry range)
{
    return range.value >> 1;
}

/* The last entry at or below `address`, or else the first. No branch depends on the address. */
ALWAYS_INLINE size_t node_search(const struct range_node *node, uint64_t address)
{
    size_t place = 0;
    for (size_t left = SHARED_LOAD(node->count); left > 1; left -= left / 2)
        place += SHARED_LOAD(node->entries[place + left / 2].address) <= address ? left / 2 : 0;
    return place;
}

ALWAYS_INLINE struct range_node *leaf_at(const struct range_node *leaves, size_t place)
{
    return (struct range_node *)SHARED_LOAD(leaves->entries[place].value);
}

/* The highest range that holds any address from `first` to `last`, or an empty one. */
ALWAYS_INLINE struct entry peek(uint64_t first, uint64_t last)
{
    /* Acquire: pairs with grow_directory(). */
    const struct range_node *leaves = __atomic_load_n(&directory, __ATOMIC_ACQUIRE);
    const struct range_node *leaf =
        leaves && SHARED_LOAD(leaves->count) ? leaf_at(leaves, node_search(leaves, last)) : NULL;
    if (!leaf)
        return (struct entry){0};
    /* Among so many the leaf is in no cache, and the search would miss at one step after another.
     */
    if (UNLIKELY(SHARED_LOAD(leaves->count) > CACHED_LEAVES))
        for (size_t i = 0; i < LEAF_SIZE; i += 4)
            __builtin_prefetch(&leaf->entries[i]);
    const struct entry *found = &leaf->entries[node_search(leaf, last)];
    struct entry range = {SHARED_LOAD(found->address), SHARED_LOAD(found->value)};
    bool holds = range.address <= last && range.address + range_size(range) > first;
    return holds ? range : (struct entry){0};
}

static bool lock(void)
{
    if (!tables_lock())
        return false;
    if (guard_is_torn(&guard)) {
        SHARED_STORE(directory, NULL);
        directory_room = 0;
        spares = NULL;
        has_lost_ranges = true;
        guard_write_end(&guard);
    }
    return true;
}

static NEVER_INLINE struct entry find_locked(uint64_t address)
{
    if (!lock())
        return (struct entry){0};
    struct entry range = peek(address, address);
    tables_unlock();
    return range;
}

ALWAYS_INLINE struct entry find(uint64_t address)
{
    uint64_t version = guard_read_begin(&guard);
    struct entry range = peek(address, address);
    return LIKELY(guard_read_end(&guard, version)) ? range : find_locked(address);
}

static void node_insert(struct range_node *node, size_t place, struct entry entry)
{
    for (size_t i = node->count; i > place; i--)
        shared_copy(&node->entries[i], &node->entries[i - 1], sizeof(entry));
    shared_copy(&node->entries[place], &entry, sizeof(entry));
    SHARED_STORE(node->count, node->count + 1);
}

static void node_erase(struct range_node *node, size_t place)
{
    SHARED_STORE(node->count, node->count - 1);
    for (size_t i = place; i < node->count; i++)
        shared_copy(&node->entries[i], &node->entries[i + 1], sizeof(struct entry));
}

/* Moves the entries from `place` on to the end of another leaf. */
static void node_hand_over(struct range_node *from, size_t place, struct range_node *to)
{
    for (size_t i = place; i < from->count; i++)
        node_insert(to, to->count, from->entries[i]);
    SHARED_STORE(from->count, place);
}

static bool grow_directory(void)
{
    size_t room = 2 * directory_room + LEAF_SIZE;
    struct range_node *larger = pages_map(sizeof(*larger) + room * sizeof(struct entry));
    if (!larger)
        return false;
    if (directory)
        shared_copy(larger, directory, sizeof(*larger) + directory->count * sizeof(struct entry));
    __atomic_store_n(&directory, larger, __ATOMIC_RELEASE);
    directory_room = room;
    return true;
}

/* Puts an empty leaf into the directory. */
static bool add_leaf(size_t place, uint64_t address)
{
    struct range_node *leaf = spares;
    if ((directory->count == directory_room && !grow_directory()) ||
        !(leaf || (leaf = pages_map(sizeof(*leaf) + LEAF_SIZE * sizeof(struct entry)))))
        return false;
    spares = leaf->next_spare;
    node_insert(directory, place, (struct entry){address, (uintptr_t)leaf});
    return true;
}

static void drop_leaf(size_t place)
{
    leaf_at(directory, place)->next_spare = spares;
    spares = leaf_at(directory, place);
    node_erase(directory, place);
}

static void merge_if_sparse(size_t place)
{
    if (place + 1 >= directory->count ||
        leaf_at(directory, place)->count + leaf_at(directory, place + 1)->count > LEAF_SIZE / 2)
        return;
    node_hand_over(leaf_at(directory, place + 1), 0, leaf_at(directory, place));
    drop_leaf(place + 1);
}

static bool insert(struct entry range)
{
    if ((!directory && !grow_directory()) || (!directory->count && !add_leaf(0, range.address)))
        return false;
    size_t at = node_search(directory, range.address);
    struct range_node *leaf = leaf_at(directory, at);
    if (leaf->count == LEAF_SIZE) {
        if (!add_leaf(at + 1, leaf->entries[LEAF_SIZE / 2].address))
            return false;
        node_hand_over(leaf, LEAF_SIZE / 2, leaf_at(directory, at + 1));
        at = node_search(directory, range.address);
        leaf = leaf_at(directory, at);
    }
    bool is_first = range.address <= directory->entries[at].address;
    node_insert(leaf, is_first ? 0 : node_search(leaf, range.address) + 1, range);
    SHARED_STORE(directory->entries[at].address, leaf->entries[0].address);
    return true;
}

/* A range must begin at `address`. */
static void erase(uint64_t address)
{
    size_t at = node_search(directory, address);
    struct range_node *leaf = leaf_at(directory, at);
    node_erase(leaf, node_search(leaf, address));
    if (leaf->count)
        SHARED_STORE(directory->entries[at].address, leaf->entries[0].address);
    else
        drop_leaf(at);
    merge_if_sparse(at);
    if (at)
        merge_if_sparse(at - 1);
}

void allocations_add(uint64_t address, uint64_t size, bool on_device)
{
    if (!size || size > UINT64_MAX - address)
        return;
    if (!lock()) {
        has_lost_ranges = true;
        return;
    }
    guard_write_begin(&guard);
    for (struct entry old; range_size(old = peek(address, address + size - 1));)
        erase(old.address);
    if (!insert((struct entry){address, size << 1 | on_device}))
        has_lost_ranges = true;
    guard_write_end(&guard);
    tables_unlock();
}

uint64_t allocations_remove(uint64_t address)
{
    if (!lock())
        return 0;
    struct entry range = peek(address, address);
    uint64_t size = range.address == address ? range_size(range) : 0;
    if (size) {
        guard_write_begin(&guard);
        erase(address);
        guard_write_end(&guard);
    }
    tables_unlock();
    return size;
}

uint64_t allocations_size(uint64_t address)
{
    return range_size(find(address));
}

enum direction allocations_direction(uint64_t destination, uint64_t source)
{
    bool to_device = destination == ON_DEVICE || find(destination).value & 1;
    if (source == ON_DEVICE || find(source).value & 1)
        return to_device ? DIRECTION_D2D : DIRECTION_D2H;
    return to_device ? DIRECTION_H2D : DIRECTION_H2H;
}

void allocations_note_unmeasured(void)
{
    has_unmeasured = true;
}

bool allocations_is_pageable(enum direction direction, bool is_told, uint64_t destination,
                             uint64_t source)
{
    uint64_t host = direction == DIRECTION_H2D   ? source
                    : direction == DIRECTION_D2H ? destination
                                                 : 0;
    return host && host != ON_DEVICE && !range_size(find(host)) && !has_lost_ranges &&
           (is_told || !has_unmeasured);
}
