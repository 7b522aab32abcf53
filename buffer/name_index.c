/* A hash table that doubles a little at a time, so that no call pays for all the names. */
#include "buffer/name_index.h"

#include "buffer/pages.h"

/* Slots that each addition moves on. The older table is empty long before the newer is full. */
#define MOVES 8

/*
 * A slot is the top half of a name's hash, and its offset plus one. A table is never freed, since
 * others may be searching it; all the old ones together are smaller than the newest.
 */
struct table {
    unsigned bits;
    size_t used;
    const struct table *_Atomic older; /* until all its slots have been moved here */
    size_t moved;
    _Atomic uint64_t slots[];
};

static struct table *_Atomic newest;

ALWAYS_INLINE uint64_t tag_of(const struct name_key *key)
{
    return (uint64_t)slot_of(name_hash(key->text, key->length), 32) << 32;
}

ALWAYS_INLINE size_t next_slot(const struct table *table, size_t slot)
{
    return (slot + 1) & (((size_t)1 << table->bits) - 1);
}

ALWAYS_INLINE const struct name *table_find(const struct table *table, const char *list,
                                            const struct name_key *key, uint64_t tag)
{
    for (size_t i = tag >> (64 - table->bits);; i = next_slot(table, i)) {
        /* Acquire: the name is whole. Pairs with table_put(). */
        uint64_t slot = atomic_load_explicit(&table->slots[i], memory_order_acquire);
        if (!slot)
            return NULL;
        const struct name *name = (const void *)(list + (uint32_t)slot - 1);
        if (slot >> 32 == tag >> 32 && name->length == key->length && name->kind == key->kind &&
            !((name->category ^ key->category) & NAME_WITHOUT_STATUS) &&
            memcmp(name->text, key->text, key->length) == 0)
            return name;
    }
}

const struct name *name_index_find(const char *list, const struct name_key *key)
{
    uint64_t tag = tag_of(key);
    const struct name *name = NULL;
    for (const struct table *table = newest, *older; table && !name; table = older) {
        /* Read first: once it is null, everything is in this table. */
        older = table->older;
        name = table_find(table, list, key, tag);
    }
    return name;
}

static void table_put(struct table *table, uint64_t slot)
{
    size_t i = slot >> (64 - table->bits);
    while (table->slots[i])
        i = next_slot(table, i);
    table->used++;
    atomic_store_explicit(&table->slots[i], slot, memory_order_release);
}

static void move_some(struct table *table)
{
    const struct table *older = table->older;
    for (size_t end = LESSER(table->moved + MOVES, (size_t)1 << older->bits); table->moved < end;
         table->moved++)
        if (older->slots[table->moved])
            table_put(table, older->slots[table->moved]);
    if (table->moved >> older->bits)
        table->older = NULL;
}

bool name_index_make_room(void)
{
    struct table *full = newest;
    if (full && full->older)
        move_some(full);
    if (full && full->used < (size_t)1 << (full->bits - 1))
        return true;
    unsigned bits = full ? full->bits + 1 : 8;
    struct table *table = pages_map(sizeof(*table) + (sizeof(table->slots[0]) << bits));
    if (!table)
        return false;
    table->bits = bits;
    table->older = full;
    newest = table;
    return true;
}

void name_index_add(const struct name_key *key, size_t offset)
{
    table_put(newest, tag_of(key) | (offset + 1));
}
