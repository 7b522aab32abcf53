/* Stores each distinct name once. */
#include "buffer/names.h"

#include <errno.h>
#include <string.h>

#include "buffer/lock.h"
#include "buffer/name_index.h"
#include "buffer/pages.h"

/* Kept free of strings and stacks, for functions and for the notes that say what did not fit. */
#define RESERVE MIB

/* Kept free of labels, so that a program that names everything anew leaves room for kernels. */
#define RESERVE_FROM_LABELS (16 * MIB)

/* Once only that room is left, strings are cut to this length, so that 100,000 more fit. */
#define CROWDED_LENGTH 128

static char *storage;
static _Atomic size_t storage_size;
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

ALWAYS_INLINE const struct name *find(enum name_kind kind, unsigned category, const char *text)
{
    struct name_list list = names_list();
    struct name_key key = {text, strnlen(text, NAME_MAX_LENGTH), kind, category};
    bool needs_mark = kind == NAME_STRING && text[key.length];
    return list.size && !needs_mark ? name_index_find(list.data, &key) : NULL;
}

const struct name *names_find_label(const char *text)
{
    return find(NAME_LABEL, CATEGORY_OTHER, text);
}

bool names_hold(const void *address)
{
    struct name_list list = names_list();
    return (uintptr_t)address - (uintptr_t)list.data < list.size;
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

/* Templates often differ only near their end, so a string that is cut ends with its whole hash. */
static struct name_key draft(struct name *name, enum name_kind kind, unsigned category,
                             const char *text, size_t longest)
{
    enum { DIGITS = 16, DOTS = 3 };
    size_t length = strnlen(text, longest);
    memset(name, 0, name_size(length));
    *name = (struct name){0, (uint16_t)length, (uint8_t)kind, (uint8_t)category};
    memcpy(name->text, text, length);
    if (kind == NAME_STRING && text[length]) {
        uint64_t hash = name_hash(text, strlen(text));
        memset(name->text + length - DIGITS - DOTS, '.', DOTS);
        for (size_t i = 1; i <= DIGITS; i++, hash /= 16)
            name->text[length - i] = "0123456789abcdef"[hash % 16];
    }
    return (struct name_key){name->text, length, kind, category};
}

static const struct name *add_locked(enum name_kind kind, unsigned category, const char *text)
{
    /* The name is drafted past the end of the list, which always has room for one. */
    size_t size = names_list().size;
    if (!storage_make_room(size + name_size(NAME_MAX_LENGTH)) || !name_index_make_room())
        return NULL;
    struct name *name = (void *)(storage + size);
    struct name_key key = draft(name, kind, category, text, NAME_MAX_LENGTH);
    const struct name *known = name_index_find(storage, &key);
    if (!known && kind == NAME_STRING && size > NAMES_MAX_SIZE - RESERVE_FROM_LABELS) {
        key = draft(name, kind, category, text, CROWDED_LENGTH);
        known = name_index_find(storage, &key);
    }
    if (known)
        return known;
    size_t end = size + name_size(key.length);
    size_t room = NAMES_MAX_SIZE - (kind == NAME_STRING || kind == NAME_STACK ? RESERVE
                                    : kind == NAME_LABEL                      ? RESERVE_FROM_LABELS
                                                                              : 0);
    if (last_id[kind] + 1 >= id_limit[kind] || end > room)
        return NULL;
    name->id = ++last_id[kind];
    if (kind == NAME_STRING &&
        (string_offsets || (string_offsets = pages_map(STRING_LIMIT * sizeof(*string_offsets)))))
        __atomic_store_n(&string_offsets[name->id], (uint32_t)size + 1, __ATOMIC_RELEASE);
    atomic_store_explicit(&storage_size, end, memory_order_release);
    name_index_add(&key, size);
    return name;
}

const struct name *names_keep(enum name_kind kind, unsigned category, const char *text)
{
    const struct name *name = find(kind, category, text);
    if (name || !tables_lock())
        return name;
    int saved_errno = errno;
    name = add_locked(kind, category, text);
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
