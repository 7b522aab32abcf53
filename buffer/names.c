/* Stores each distinct name once. */
#include "buffer/names.h"

#include <errno.h>
#include <string.h>

#include "buffer/lock.h"
#include "buffer/name_blocks.h"
#include "buffer/name_index.h"
#include "buffer/pages.h"

/* Kept free of strings and stacks, for functions and for the notes that say what did not fit. */
#define RESERVE MIB

/* Kept free of labels and lists, so that a program that names everything anew leaves room for
 * kernels. */
#define RESERVE_FROM_LABELS (16 * MIB)

/* Once only that room is left, strings are cut to this length, so that 100,000 more fit. */
#define CROWDED_LENGTH 128

/* Kept free in the last block, for the notes that say that there was no memory for another. */
#define RESERVE_FOR_NOTES (4 * KIB)

#define STRINGS_PER_PAGE 8192

static uint32_t *string_places[STRING_LIMIT / STRINGS_PER_PAGE]; /* by id */
static uint32_t last_id[NAME_KIND_COUNT];

static const uint32_t id_limit[NAME_KIND_COUNT] = {FUNCTION_LIMIT, STRING_LIMIT, UNSEEN_LIMIT,
                                                   DEVICE_LIMIT,   MODULE_LIMIT, STACK_LIMIT,
                                                   LABEL_LIMIT,    LIST_LIMIT,   UNSEEN_LIMIT};

ALWAYS_INLINE const struct name *find(enum name_kind kind, unsigned category, const char *text)
{
    struct name_key key = {text, strnlen(text, NAME_MAX_LENGTH), kind, category};
    bool needs_mark = kind == NAME_STRING && text[key.length];
    return needs_mark ? NULL : name_index_find(&key);
}

const struct name *names_find(enum name_kind kind, const char *text)
{
    return find(kind, CATEGORY_OTHER, text);
}

/* Templates often differ only near their end, so a string that is cut ends with its whole hash. */
static struct name_key draft(struct name *name, enum name_kind kind, unsigned category,
                             const char *text, size_t longest)
{
    enum { DIGITS = 16, DOTS = 3 };
    size_t length = strnlen(text, longest);
    memset(name, 0, name_size(length));
    *name = (struct name){.role_plus_one = category >> 8 & 0xf,
                          .traits = category >> 16 & 0x3f,
                          .length = (uint16_t)length,
                          .kind = kind & 0xf,
                          .high_traits = category >> 22 & 0xf,
                          .category = (uint8_t)category};
    memcpy(name->text, text, length);
    if (kind == NAME_STRING && text[length]) {
        uint64_t hash = name_hash(text, strlen(text));
        memset(name->text + length - DIGITS - DOTS, '.', DOTS);
        for (size_t i = 1; i <= DIGITS; i++, hash /= 16)
            name->text[length - i] = "0123456789abcdef"[hash % 16];
    }
    return (struct name_key){name->text, length, kind, category};
}

/* The place where a name is drafted, past the end of the list; or 0. */
static uint32_t make_room(enum name_kind kind, const char *text)
{
    uint32_t **places =
        &string_places[(last_id[NAME_STRING] + 1) % STRING_LIMIT / STRINGS_PER_PAGE];
    if (kind == NAME_STRING && !*places)
        __atomic_store_n(places, pages_map(STRINGS_PER_PAGE * sizeof(**places)), __ATOMIC_RELEASE);
    bool is_note = kind == NAME_UNSEEN;
    if ((kind == NAME_STRING && !*places) || !name_index_make_room(is_note))
        return 0;
    return name_blocks_make_room(name_size(strnlen(text, NAME_MAX_LENGTH)) +
                                 (is_note ? 0 : RESERVE_FOR_NOTES));
}

static const struct name *add_at(uint32_t place, enum name_kind kind, unsigned category,
                                 const char *text)
{
    size_t size = names_list().size;
    struct name *name = name_at(place);
    struct name_key key = draft(name, kind, category, text, NAME_MAX_LENGTH);
    const struct name *known = name_index_find(&key);
    if (!known && kind == NAME_STRING && size > NAMES_MAX_SIZE - RESERVE_FROM_LABELS) {
        key = draft(name, kind, category, text, CROWDED_LENGTH);
        known = name_index_find(&key);
    }
    if (known)
        return known;
    size_t room = NAMES_MAX_SIZE - (kind == NAME_STRING || kind == NAME_STACK ? RESERVE
                                    : kind == NAME_LABEL || kind == NAME_LIST ? RESERVE_FROM_LABELS
                                                                              : 0);
    if (last_id[kind] + 1 >= id_limit[kind] || size + name_size(key.length) > room)
        return NULL;
    name->id = ++last_id[kind] & 0x3fffff;
    if (kind == NAME_STRING)
        __atomic_store_n(&string_places[name->id / STRINGS_PER_PAGE][name->id % STRINGS_PER_PAGE],
                         place, __ATOMIC_RELEASE);
    name_blocks_publish(name_size(key.length));
    name_index_add(&key, place);
    return name;
}

static void note(const char *text)
{
    uint32_t place = make_room(NAME_UNSEEN, text);
    if (place)
        add_at(place, NAME_UNSEEN, CATEGORY_OTHER, text);
}

const struct name *names_keep(enum name_kind kind, unsigned category, const char *text)
{
    const struct name *name = find(kind, category, text);
    if (name || !tables_lock())
        return name;
    int saved_errno = errno;
    uint32_t place = make_room(kind, text);
    name = place ? add_at(place, kind, category, text) : NULL;
    if (!place)
        note("some names: there was no memory for them");
    else if (!name && kind == NAME_STRING)
        note("some kernels have no name: there are more distinct names than fit in 63 MiB");
    else if (!name && kind == NAME_LABEL)
        note("the names of some ranges or operators: there are more distinct ones than fit in "
             "48 MiB");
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
    const uint32_t *places =
        id < STRING_LIMIT ? __atomic_load_n(&string_places[id / STRINGS_PER_PAGE], __ATOMIC_ACQUIRE)
                          : NULL;
    uint32_t place = places ? __atomic_load_n(&places[id % STRINGS_PER_PAGE], __ATOMIC_ACQUIRE) : 0;
    return place ? name_at(place)->text : NULL;
}
