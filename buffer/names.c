/* Stores each distinct name once. */
#include "buffer/names.h"

#include <errno.h>
#include <string.h>

#include "buffer/lock.h"
#include "buffer/pages.h"

/* Kept free of strings and stacks, for functions and for the notes that say what did not fit. */
#define RESERVE MIB

/* Kept free of labels, so that a program that names everything anew leaves room for kernels. */
#define RESERVE_FROM_LABELS (16 * MIB)

/* Each slot is a name's offset plus one. Replaced whole, so that a fork never sees half of one. */
struct index {
    unsigned bits;
    uint32_t used;
    uint32_t slots[];
};

static char *storage;
static _Atomic size_t storage_size;
static struct index *index_now;
static uint32_t *string_offsets; /* by id, plus one */
static uint32_t last_id[NAME_KIND_COUNT];

static const uint32_t id_limit[NAME_KIND_COUNT] = {FUNCTION_LIMIT, STRING_LIMIT, UNSEEN_LIMIT,
                                                   DEVICE_LIMIT,   MODULE_LIMIT, STACK_LIMIT,
                                                   LABEL_LIMIT};

static size_t name_size(size_t length)
{
    return sizeof(struct name) + ((length + 4) & ~(size_t)3);
}

struct name_list names_list(void)
{
    /* Acquire: the names are whole. Pairs with the store in add_locked(). */
    size_t size = atomic_load_explicit(&storage_size, memory_order_acquire);
    return (struct name_list){size ? storage : "", size};
}

const struct name *name_list_next(struct name_list *list)
{
    const struct name *name = (const void *)list->data;
    if (list->size < sizeof(*name) || name->length > NAME_MAX_LENGTH ||
        list->size < name_size(name->length) || name->text[name->length])
        return NULL;
    list->data += name_size(name->length);
    list->size -= name_size(name->length);
    return name;
}

/* What tells one name from another. */
struct key {
    const char *text;
    size_t length;
    unsigned kind;
    unsigned category;
};

/* Eight bytes at a time: a program that builds its ranges' names pays for this at every push. */
static uint64_t key_hash(const struct key *key)
{
    uint64_t hash = key->length;
    uint64_t word = 0;
    for (size_t i = 0; key->length < sizeof(word) && i < key->length; i++)
        hash = hash << 8 | (unsigned char)key->text[i];
    for (size_t i = 0; key->length >= sizeof(word) && i < key->length; i += sizeof(word)) {
        memcpy(&word, key->text + LESSER(i, key->length - sizeof(word)), sizeof(word));
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    return hash;
}

/* Returns the name, or null; `slot` is where it is or would go. */
ALWAYS_INLINE const struct name *index_find(struct index *index, const struct key *key,
                                            uint32_t **slot)
{
    size_t mask = ((size_t)1 << index->bits) - 1;
    for (size_t i = slot_of(key_hash(key), index->bits);; i = (i + 1) & mask) {
        *slot = &index->slots[i];
        /* Acquire: the name is whole. Pairs with add_locked(). */
        uint32_t offset = __atomic_load_n(*slot, __ATOMIC_ACQUIRE);
        if (!offset)
            return NULL;
        const struct name *name = (const void *)(storage + offset - 1);
        if (name->length == key->length && name->kind == key->kind &&
            !((name->category ^ key->category) & NAME_WITHOUT_STATUS) &&
            memcmp(name->text, key->text, key->length) == 0)
            return name;
    }
}

static struct key key_of(const struct name *name)
{
    return (struct key){name->text, name->length, name->kind, name->category};
}

const struct name *names_find_label(const char *text)
{
    struct index *index = __atomic_load_n(&index_now, __ATOMIC_ACQUIRE);
    struct key key = {text, strnlen(text, NAME_MAX_LENGTH), NAME_LABEL, CATEGORY_OTHER};
    uint32_t *slot = NULL;
    return index ? index_find(index, &key, &slot) : NULL;
}

bool names_hold(const void *address)
{
    struct name_list list = names_list();
    return (uintptr_t)address - (uintptr_t)list.data < list.size;
}

static size_t index_size(unsigned bits)
{
    return sizeof(struct index) + (sizeof(uint32_t) << bits);
}

static bool index_make_room(void)
{
    struct index *old = index_now;
    if (old && old->used < (1U << old->bits) / 2)
        return true;
    unsigned bits = old ? old->bits + 1 : 9;
    struct index *index = pages_map(index_size(bits));
    if (!index)
        return false;
    index->bits = bits;
    struct name_list list = names_list();
    for (const struct name *name; (name = name_list_next(&list)); index->used++) {
        struct key key = key_of(name);
        uint32_t *slot = NULL;
        index_find(index, &key, &slot);
        *slot = (uint32_t)((const char *)name - storage) + 1;
    }
    /* The old one stays, for those who are searching it. All of them are smaller than the new. */
    __atomic_store_n(&index_now, index, __ATOMIC_RELEASE);
    return true;
}

static bool storage_make_room(size_t size)
{
    static size_t committed;
    if (!storage)
        storage = pages_reserve(NAMES_MAX_SIZE + PAGES_UNIT);
    if (storage && size > committed && pages_commit(storage, pages_round(size)))
        committed = pages_round(size);
    return size <= committed;
}

static const struct name *add_locked(enum name_kind kind, unsigned category, const char *text)
{
    /* The name is drafted past the end of the list, which always has room for one. */
    size_t size = names_list().size;
    if (!storage_make_room(size + name_size(NAME_MAX_LENGTH)) || !index_make_room())
        return NULL;
    struct name *name = (void *)(storage + size);
    size_t length = strnlen(text, NAME_MAX_LENGTH);
    memset(name, 0, name_size(length));
    *name = (struct name){0, (uint16_t)length, (uint8_t)kind, (uint8_t)category};
    memcpy(name->text, text, length);

    struct key key = key_of(name);
    uint32_t *slot = NULL;
    const struct name *known = index_find(index_now, &key, &slot);
    if (known)
        return known;
    size_t room = NAMES_MAX_SIZE - (kind == NAME_STRING || kind == NAME_STACK ? RESERVE
                                    : kind == NAME_LABEL                      ? RESERVE_FROM_LABELS
                                                                              : 0);
    if (last_id[kind] + 1 >= id_limit[kind] || size + name_size(length) > room)
        return NULL;
    name->id = ++last_id[kind];
    if (kind == NAME_STRING &&
        (string_offsets || (string_offsets = pages_map(STRING_LIMIT * sizeof(*string_offsets)))))
        __atomic_store_n(&string_offsets[name->id], (uint32_t)size + 1, __ATOMIC_RELEASE);
    atomic_store_explicit(&storage_size, size + name_size(length), memory_order_release);
    __atomic_store_n(slot, (uint32_t)size + 1, __ATOMIC_RELEASE);
    index_now->used++;
    return name;
}

const struct name *names_keep(enum name_kind kind, unsigned category, const char *text)
{
    if (!tables_lock())
        return NULL;
    int saved_errno = errno;
    const struct name *name = add_locked(kind, category, text);
    if (!name && kind == NAME_STRING)
        add_locked(NAME_UNSEEN, CATEGORY_OTHER,
                   "some kernels have no name: there are more distinct names than fit in 63 MiB");
    if (!name && kind == NAME_LABEL)
        add_locked(NAME_UNSEEN, CATEGORY_OTHER,
                   "the names of some ranges or operators: there are more distinct ones than fit "
                   "in 48 MiB");
    errno = saved_errno;
    tables_unlock();
    return name;
}

uint32_t names_add(enum name_kind kind, unsigned category, const char *text)
{
    const struct name *name = names_keep(kind, category, text);
    return name ? name->id : 0;
}

const char *names_string(uint64_t id)
{
    uint32_t offset = id && id < STRING_LIMIT && string_offsets
                          ? __atomic_load_n(&string_offsets[id], __ATOMIC_ACQUIRE)
                          : 0;
    return offset ? ((const struct name *)(const void *)(storage + offset - 1))->text : NULL;
}
