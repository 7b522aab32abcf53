/* The command's ways to use vectors and maps. All of them exit when memory runs out. */
#pragma once

#include "dump/base/map.h"
#include "dump/base/sort.h"
#include "tools/base/messages.h"

/* Adds room for an item, which is not cleared. */
ALWAYS_INLINE void *vector_add(struct vector *vector, size_t size)
{
    return must_have(vector_push(vector, size));
}

#define VECTOR_ADD(vector, type) ((type *)vector_add(&(vector), sizeof(type)))

void vector_extend(struct vector *vector, size_t size);

/* The item with this number. One that is new is zero. */
ALWAYS_INLINE void *vector_at(struct vector *vector, size_t number, size_t size)
{
    if (UNLIKELY((number + 1) * size > vector->size))
        vector_extend(vector, (number + 1) * size);
    return vector->data + number * size;
}

#define VECTOR_AT(vector, type, number) ((type *)vector_at(&(vector), number, sizeof(type)))

/* The first item, of at least `count`. */
#define VECTOR_OF(vector, type, count) (VECTOR_AT(vector, type, count) - (count))

/* Adds a zeroed item to an array on the heap. That is for the many short lists: a vector takes a
 * page. */
void *array_grow(void *array_pointer, size_t *count, size_t item_size);

/* Items that are found by a key, and never move. Zeroed is empty. */
struct set {
    struct map places;
    struct vector items; /* pointers, in order of arrival; the owner may sort them */
};

#define SET_EACH(type, item, set)                                                                  \
    for (type **at_##item = VECTOR_ITEMS((set).items, type *), *item;                              \
         (size_t)((char *)at_##item - (set).items.data) < (set).items.size && (item = *at_##item); \
         at_##item++)

static inline size_t set_count(const struct set *set)
{
    return VECTOR_COUNT(set->items, void *);
}

/* The item that begins with the key, or null. A key must have no padding. */
void *set_find(const struct set *set, const void *key, size_t key_size);

/* The same, but a missing item is added: `size` bytes, which are zero after the key. */
void *set_at(struct set *set, const void *key, size_t key_size, size_t size);

void *set_add_numbered(struct set *set, uint64_t first, uint64_t second, size_t size);

/* The item for two numbers, of which the first is not 0. A missing one is added, all zero. */
ALWAYS_INLINE void *set_numbered(struct set *set, uint64_t first, uint64_t second, size_t size)
{
    void *item = (void *)map_get(&set->places, first, second);
    return LIKELY(item) ? item : set_add_numbered(set, first, second, size);
}

/* The set's copy of a text. Its address can stand for the text in other keys. */
const char *set_text(struct set *set, const char *text);

/* As set_at(), for items that begin with a pointer to their name. The name is not copied. */
void *set_named(struct set *set, const char *name, uint64_t tag, size_t size);

/* By the uint64_t at this offset in each item. Equals keep their order. */
void set_sort_largest_first(struct set *set, size_t offset);

void set_free(struct set *set);

/* The one copy of a text that stays until exit, made valid UTF-8. Any thread may call it. */
const char *text_keep(const char *text);

struct msgpack_object;
const char *text_keep_object(const struct msgpack_object *object);
