/* A merge sort that leaves alone what is in order already. */
#include "dump/base/sort.h"

#include <errno.h>

int pairs_add(struct vector *pairs, uint64_t key, uint64_t value)
{
    return vector_append(pairs, &(struct pair){key, value}, sizeof(struct pair));
}

/* Only the end of the left run that overlaps the right one is moved. */
static void merge(struct pair *pairs, size_t middle, size_t count, struct pair *scratch)
{
    size_t to = middle;
    while (to && pairs[to - 1].key > pairs[middle].key)
        to--;
    size_t left_count = middle - to;
    for (size_t i = 0; i < left_count; i++)
        scratch[i] = pairs[to + i];
    for (size_t left = 0, right = middle; left < left_count;) {
        bool from_right = right < count && pairs[right].key < scratch[left].key;
        pairs[to++] = from_right ? pairs[right++] : scratch[left++];
    }
}

static void insert_each(struct pair *pairs, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct pair pair = pairs[i];
        size_t at = i;
        for (; at && pairs[at - 1].key > pair.key; at--)
            pairs[at] = pairs[at - 1];
        pairs[at] = pair;
    }
}

void pairs_sort(struct pair *pairs, size_t count, struct pair *scratch)
{
    enum { FIRST_WIDTH = 32 };
    for (size_t start = 0; start < count; start += FIRST_WIDTH)
        insert_each(pairs + start, LESSER(FIRST_WIDTH, count - start));
    for (size_t width = FIRST_WIDTH; width < count; width *= 2)
        for (size_t start = 0; start + width < count; start += 2 * width)
            if (pairs[start + width - 1].key > pairs[start + width].key)
                merge(pairs + start, width, LESSER(2 * width, count - start), scratch);
}

int pairs_sort_vector(struct vector *pairs)
{
    if (VECTOR_COUNT(*pairs, struct pair) < 2)
        return 0;
    struct pair *scratch = pages_map(pairs->size);
    if (!scratch)
        return -ENOMEM;
    pairs_sort(VECTOR_ITEMS(*pairs, struct pair), VECTOR_COUNT(*pairs, struct pair), scratch);
    pages_unmap(scratch, pairs->size);
    return 0;
}
