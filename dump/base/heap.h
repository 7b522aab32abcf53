/* A binary heap of pairs, lowest key on top, in an array that the caller owns. */
#pragma once

#include "dump/base/sort.h"

/* Whether the first value goes before the second when their keys are equal. Null for any order. */
typedef bool heap_tie(uint64_t one, uint64_t other);

ALWAYS_INLINE bool heap_before(struct pair one, struct pair other, heap_tie *tie)
{
    return LIKELY(one.key != other.key) ? one.key < other.key : tie && tie(one.value, other.value);
}

/* The array has room for one more than `count`. */
ALWAYS_INLINE void heap_push(struct pair *items, size_t count, struct pair item, heap_tie *tie)
{
    size_t at = count;
    for (; at && heap_before(item, items[(at - 1) / 2], tie); at = (at - 1) / 2)
        items[at] = items[(at - 1) / 2];
    items[at] = item;
}

ALWAYS_INLINE void heap_replace_top(struct pair *items, size_t count, struct pair item,
                                    heap_tie *tie)
{
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * child + 1) {
        child += child + 1 < count && heap_before(items[child + 1], items[child], tie);
        if (!heap_before(items[child], item, tie))
            break;
        items[at] = items[child];
    }
    items[at] = item;
}

/* Leaves `count` - 1 items. */
ALWAYS_INLINE void heap_pop(struct pair *items, size_t count, heap_tie *tie)
{
    heap_replace_top(items, count - 1, items[count - 1], tie);
}
