/* Sorts the open stretches, and joins neighbours. */
#include "tools/base/intervals.h"

void intervals_settle(struct intervals *intervals, uint64_t now)
{
    struct pair *open = VECTOR_ITEMS(intervals->open, struct pair);
    size_t count = VECTOR_COUNT(intervals->open, struct pair);
    intervals->settled.size = 0;
    struct pair *settled = vector_add(&intervals->settled, intervals->open.size);
    pairs_sort(open, count, settled);
    size_t done = 0;
    size_t kept = 0;
    for (size_t i = 0; i < count;) {
        struct pair joined = open[i++];
        for (; i < count && open[i].key <= joined.value; i++)
            joined.value = GREATER(joined.value, open[i].value);
        *(joined.value <= now ? &settled[done++] : &open[kept++]) = joined;
    }
    intervals->kept = kept;
    intervals->open.size = kept * sizeof(*open);
    intervals->settled.size = done * sizeof(*settled);
}

void intervals_free(struct intervals *intervals)
{
    vector_free(&intervals->open);
    vector_free(&intervals->settled);
}
