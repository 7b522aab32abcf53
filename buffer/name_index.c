/* A hash table that doubles a little at a time, so that no call pays for all the names. */
#include "buffer/name_index.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "buffer/name_blocks.h"
#include "buffer/pages.h"

/* Slots that each addition moves on. The older table is empty long before the newer is full. */
#define MOVES 8

/*
 * A slot is half of a name's hash, and its place. A table is never freed, since
 * others may be searching it; all the old ones together are smaller than the newest.
 */
struct name_table {
    unsigned bits;
    size_t used;
    const struct name_table *_Atomic older; /* until all its slots have been moved here */
    size_t moved;
    _Atomic uint64_t slots[];
};

static struct name_table *_Atomic newest;

uint64_t name_hash(const char *text, size_t length)
{
    return XXH3_64bits(text, length);
}

ALWAYS_INLINE uint64_t tag_of(const struct name_key *key)
{
    return name_hash(key->text, key->length) << 32;
}

ALWAYS_INLINE size_t next_slot(const struct name_table *table, size_t slot)
{
    return (slot + 1) & (((size_t)1 << table->bits) - 1);
}

ALWAYS_INLINE const struct name *table_find(const struct name_table *table,
                                            const struct name_key *key)
{
    uint64_t tag = tag_of(key);
    for (size_t i = tag >> (64 - table->bits);; i = next_slot(table, i)) {
        /* Acquire: the name is whole. Pairs with table_put(). */
        uint64_t slot = atomic_load_explicit(&table->slots[i], memory_order_acquire);
        if (!slot)
            return NULL;
        const struct name *name = name_at((uint32_t)slot);
        if (slot >> 32 == tag >> 32 && name->length == key->length && name->kind == key->kind &&
            !((name->category ^ key->category) & NAME_WITHOUT_STATUS) &&
            memcmp(name->text, key->text, key->length) == 0)
            return name;
    }
}

static COLD const struct name *find_in_both(const struct name_table *table,
                                            const struct name_table *older,
                                            const struct name_key *key)
{
    const struct name *name = table_find(table, key);
    return name ? name : table_find(older, key);
}

const struct name *name_index_find(const struct name_key *key)
{
    const struct name_table *table = newest;
    if (UNLIKELY(!table))
        return NULL;
    /* Read first: once it is null, everything is in this table. */
    const struct name_table *older = table->older;
    return UNLIKELY(older) ? find_in_both(table, older, key) : table_find(table, key);
}

static void table_put(struct name_table *table, uint64_t slot)
{
    size_t i = slot >> (64 - table->bits);
    while (table->slots[i])
        i = next_slot(table, i);
    table->used++;
    atomic_store_explicit(&table->slots[i], slot, memory_order_release);
}

static void move_some(struct name_table *table)
{
    const struct name_table *older = table->older;
    for (size_t end = LESSER(table->moved + MOVES, (size_t)1 << older->bits); table->moved < end;
         table->moved++)
        if (older->slots[table->moved])
            table_put(table, older->slots[table->moved]);
    if (table->moved >> older->bits)
        table->older = NULL;
}

bool name_index_make_room(bool is_urgent)
{
    struct name_table *full = newest;
    if (full && full->older)
        move_some(full);
    if (full && full->used < (size_t)1 << (full->bits - 1))
        return true;
    unsigned bits = full ? full->bits + 1 : 9;
    struct name_table *table = pages_map(sizeof(*table) + (sizeof(table->slots[0]) << bits));
    if (!table)
        return is_urgent && full && full->used < (size_t)3 << (full->bits - 2);
    table->bits = bits;
    table->older = full;
    newest = table;
    return true;
}

void name_index_add(const struct name_key *key, uint32_t place)
{
    table_put(newest, tag_of(key) | place);
}
