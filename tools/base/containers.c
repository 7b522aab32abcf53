/* A set maps a key's hash to its item. Keys that share a hash take the next places. */
#include "tools/base/containers.h"

#include <pthread.h>
#include <stdlib.h>

#include "buffer/names.h"
#include "dump/base/words.h"
#include "dump/format/object.h"

void vector_extend(struct vector *vector, size_t size)
{
    size_t more = size - vector->size;
    memset(vector_add(vector, more), 0, more);
}

void *array_grow(void *array_pointer, size_t *count, size_t item_size)
{
    char *items = NULL;
    memcpy(&items, array_pointer, sizeof(items));
    if ((*count & (*count - 1)) == 0)
        items = must_have(reallocarray(items, GREATER(2 * *count, 1), item_size));
    memcpy(array_pointer, &items, sizeof(items));
    return memset(items + item_size * (*count)++, 0, item_size);
}

void *set_add_numbered(struct set *set, uint64_t first, uint64_t second, size_t size)
{
    void *item = must_have(calloc(1, size));
    *map_add(&set->places, first, second) = (uintptr_t)item;
    must(set->places.error);
    return *VECTOR_ADD(set->items, void *) = item;
}

/* Leaves in `place` where the item is, or where it would go. */
ALWAYS_INLINE void *search(const struct set *set, const void *key, size_t key_size,
                           uint64_t place[2])
{
    place[0] = object_checksum(key, key_size) | 1;
    for (place[1] = (uint64_t)key_size << 32;; place[1]++) {
        void *item = (void *)map_get(&set->places, place[0], place[1]);
        if (!item || memcmp(item, key, key_size) == 0)
            return item;
    }
}

void *set_find(const struct set *set, const void *key, size_t key_size)
{
    uint64_t place[2];
    return search(set, key, key_size, place);
}

void *set_at(struct set *set, const void *key, size_t key_size, size_t size)
{
    uint64_t place[2];
    void *item = search(set, key, key_size, place);
    return item ? item : memcpy(set_add_numbered(set, place[0], place[1], size), key, key_size);
}

const char *set_text(struct set *set, const char *text)
{
    size_t size = strlen(text) + 1;
    return set_at(set, text, size, size);
}

void *set_named(struct set *set, const char *name, uint64_t tag, size_t size)
{
    for (uint64_t hash = object_checksum(name, strlen(name)) | 1;; hash += 2) {
        const char **item = (const char **)map_get(&set->places, hash, tag);
        if (!item)
            *(item = set_add_numbered(set, hash, tag, size)) = name;
        if (*item == name || strcmp(*item, name) == 0)
            return item;
    }
}

void set_sort_largest_first(struct set *set, size_t offset)
{
    struct vector order = {0};
    SET_EACH (char, item, *set)
        must(pairs_add(&order, ~*(uint64_t *)(void *)(item + offset), (uintptr_t)item));
    must(pairs_sort_vector(&order));
    void **next = VECTOR_ITEMS(set->items, void *);
    VECTOR_EACH (struct pair, place, order)
        *next++ = (void *)place->value;
    vector_free(&order);
}

void set_free(struct set *set)
{
    VECTOR_EACH (void *, item, set->items)
        free(*item);
    vector_free(&set->items);
    map_free(&set->places);
}

const char *text_keep(const char *text)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct set texts;
    char valid[NAME_MAX_LENGTH + 1];
    utf8_repair(valid, text, strnlen(text, NAME_MAX_LENGTH));
    pthread_mutex_lock(&lock);
    const char *kept = set_text(&texts, valid);
    pthread_mutex_unlock(&lock);
    return kept;
}

const char *text_keep_object(const msgpack_object *object)
{
    char text[NAME_MAX_LENGTH + 1];
    object_copy_text(object, text, sizeof(text));
    return text_keep(text);
}
