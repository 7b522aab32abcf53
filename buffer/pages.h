/* Memory straight from the kernel: the host's heap may be locked or broken when we run. */
#pragma once

#include "buffer/base.h"

#if defined(__SANITIZE_ADDRESS__)
#define PAGES_ARE_CHECKED 1
#elif defined(__has_feature)
#define PAGES_ARE_CHECKED __has_feature(address_sanitizer)
#else
#define PAGES_ARE_CHECKED 0
#endif

/* A multiple of every page size that Linux uses on our architectures. */
#define PAGES_UNIT (64 * KIB)

static inline size_t pages_round(size_t size)
{
    return (size + PAGES_UNIT - 1) & ~(PAGES_UNIT - 1);
}

/* Zeroed memory that costs nothing until it is touched, or null. */
void *pages_map(size_t size);

/* Only for what pages_map() gave. */
void pages_unmap(void *pages, size_t size);

/* For the command, whose threads would otherwise queue in the kernel for each small vector. */
void pages_reuse_small(void);

/*
 * A growing array of bytes. Zeroed is empty. Growth may move it. To shrink it, lower `size`: the
 * bytes that were given up stay usable until it next grows, and AddressSanitizer checks that.
 */
struct vector {
    char *data;
    size_t size;
    size_t capacity;
};

/* Adds `size` bytes at the end and returns them, or null. They are not cleared. */
void *vector_grow(struct vector *vector, size_t size);
int vector_append(struct vector *vector, const void *data, size_t size);
void vector_free(struct vector *vector);

/* The same as vector_grow(), for a hot loop. */
ALWAYS_INLINE void *vector_push(struct vector *vector, size_t size)
{
    if (PAGES_ARE_CHECKED || UNLIKELY(vector->size + size >= vector->capacity))
        return vector_grow(vector, size);
    vector->size += size;
    return vector->data + vector->size - size;
}

#define VECTOR_COUNT(vector, type) ((vector).size / sizeof(type))
#define VECTOR_ITEMS(vector, type) ((type *)(void *)(vector).data)
#define VECTOR_EACH(type, item, vector)                                                            \
    for (type *item = VECTOR_ITEMS(vector, type);                                                  \
         (size_t)((const char *)item - (vector).data) < (vector).size; item++)
