/* A search tree of ranges that do not overlap. It is a treap: a hash keeps it balanced. */
#include "hooks/allocations.h"

#include "buffer/lock.h"
#include "buffer/pages.h"
#include "hooks/table_guard.h"

/* Far deeper than a whole tree gets. A reader that overlaps a change could go round in a circle. */
#define DEPTH_LIMIT 256

struct range {
    uint64_t address;
    uint64_t size_and_side; /* size << 1 | on the device */
};

enum { BELOW, ABOVE };

/* Used again, but never unmapped. */
struct node {
    struct range range;
    struct node *sides[2];
};

static struct table_guard guard;
static struct node *root;
static struct node *spares; /* linked through their lower sides */

static uint64_t range_size(struct range range)
{
    return range.size_and_side >> 1;
}

/* No node lies under one of lower rank. */
static uint64_t rank_of(const struct node *node)
{
    uint64_t hash = slot_of(node->range.address, 64);
    return slot_of(hash ^ hash >> 32, 64);
}

/* The highest range that holds any address from `first` to `last`, or an empty one. */
ALWAYS_INLINE struct range peek(uint64_t first, uint64_t last)
{
    static const struct node none;
    const struct node *best = &none;
    const struct node *node = SHARED_LOAD(root);
    for (unsigned depth = 0; node && depth < DEPTH_LIMIT; depth++) {
        bool is_above = SHARED_LOAD(node->range.address) <= last;
        best = is_above ? node : best;
        node = SHARED_LOAD(node->sides[is_above]);
    }
    struct range range = {SHARED_LOAD(best->range.address), SHARED_LOAD(best->range.size_and_side)};
    return range.address + range_size(range) > first ? range : (struct range){0};
}

static bool lock(void)
{
    if (!tables_lock())
        return false;
    if (guard_is_torn(&guard)) {
        SHARED_STORE(root, NULL);
        spares = NULL;
        guard_write_end(&guard);
    }
    return true;
}

static NEVER_INLINE struct range find_locked(uint64_t address)
{
    if (!lock())
        return (struct range){0};
    struct range range = peek(address, address);
    tables_unlock();
    return range;
}

ALWAYS_INLINE struct range find(uint64_t address)
{
    uint64_t version = guard_read_begin(&guard);
    struct range range = peek(address, address);
    return LIKELY(guard_read_end(&guard, version)) ? range : find_locked(address);
}

static void node_give(struct node *node)
{
    SHARED_STORE(node->sides[BELOW], spares);
    spares = node;
}

static struct node *node_take(void)
{
    static struct node *block;
    static size_t left;
    struct node *node = spares;
    if (node) {
        spares = node->sides[BELOW];
        return node;
    }
    if (!left && (block = pages_map(PAGES_UNIT)))
        left = PAGES_UNIT / sizeof(*block);
    return left ? &block[--left] : NULL;
}

/* The node goes as high as its rank, and what was there is split between its sides. */
static void insert(struct node *node)
{
    uint64_t address = node->range.address;
    struct node **link = &root;
    while (*link && rank_of(*link) > rank_of(node))
        link = &(*link)->sides[(*link)->range.address < address];
    struct node **ends[] = {&node->sides[BELOW], &node->sides[ABOVE]};
    for (struct node *rest = *link; rest;) {
        bool side = rest->range.address > address;
        SHARED_STORE(*ends[side], rest);
        ends[side] = &rest->sides[!side];
        rest = *ends[side];
    }
    SHARED_STORE(*ends[BELOW], NULL);
    SHARED_STORE(*ends[ABOVE], NULL);
    SHARED_STORE(*link, node);
}

/* A range must begin at `address`. Its two sides are merged in its place. */
static void erase(uint64_t address)
{
    struct node **link = &root;
    while ((*link)->range.address != address)
        link = &(*link)->sides[(*link)->range.address < address];
    struct node *node = *link;
    struct node *rests[] = {node->sides[BELOW], node->sides[ABOVE]};
    while (rests[BELOW] && rests[ABOVE]) {
        bool side = rank_of(rests[ABOVE]) > rank_of(rests[BELOW]);
        SHARED_STORE(*link, rests[side]);
        link = &rests[side]->sides[!side];
        rests[side] = *link;
    }
    SHARED_STORE(*link, rests[BELOW] ? rests[BELOW] : rests[ABOVE]);
    node_give(node);
}

void allocations_add(uint64_t address, uint64_t size, bool on_device)
{
    if (!size || size > INT64_MAX || size > UINT64_MAX - address || !lock())
        return;
    guard_write_begin(&guard);
    for (struct range old; range_size(old = peek(address, address + size - 1));)
        erase(old.address);
    struct node *node = node_take();
    if (node) {
        shared_copy(&node->range, &(struct range){address, size << 1 | on_device},
                    sizeof(node->range));
        insert(node);
    }
    guard_write_end(&guard);
    tables_unlock();
}

uint64_t allocations_remove(uint64_t address)
{
    if (!lock())
        return 0;
    struct range range = peek(address, address);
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
    bool to_device = destination == ON_DEVICE || find(destination).size_and_side & 1;
    if (source == ON_DEVICE || find(source).size_and_side & 1)
        return to_device ? DIRECTION_D2D : DIRECTION_D2H;
    return to_device ? DIRECTION_H2D : DIRECTION_H2H;
}
