/* Finds a region by where its texts lie, and by the texts only the first time. */
#include "tools/analysis/regions.h"

#include <search.h>
#include <stdlib.h>

#include "dump/sort.h"
#include "tools/command.h"

static int by_identity(const void *one, const void *other)
{
    const struct region *a = one;
    const struct region *b = other;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->detail, b->detail);
}

struct region *regions_find(struct regions *regions, const char *name, const char *detail)
{
    uint64_t *known = map_at(&regions->by_address, (uintptr_t)name, (uintptr_t)detail);
    if (LIKELY(*known))
        return (struct region *)*known;
    struct region wanted = {.name = name, .detail = detail};
    struct region **node = must_have(tsearch(&wanted, &regions->tree, by_identity));
    if (*node == &wanted) {
        *node = must_have(malloc(sizeof(wanted)));
        **node = wanted;
        must(pairs_add(&regions->all, 0, (uintptr_t)*node));
    }
    *known = (uintptr_t)*node;
    return *node;
}

static void keep(void *region)
{
}

static void add_row(struct table *table, const struct region *region)
{
    const struct distribution *times = &region->times;
    must(table_add(table, (struct cell[REGION_CELLS]){
                              cell_text(region->name),
                              *region->detail ? cell_text(region->detail) : (struct cell){0},
                              cell_number(times->count),
                              cell_if(times->count, region->total_ns),
                              cell_if(times->count,
                                      (times->sum + times->count / 2) / GREATER(times->count, 1)),
                              cell_if(times->count, times->min),
                              distribution_percentile(times, 50),
                              distribution_percentile(times, 90),
                              distribution_percentile(times, 99),
                              cell_if(times->count, times->max),
                              cell_number(region->effort.calls),
                              cell_number(region->effort.bytes),
                              cell_if(region->effort.spans, region->effort.device_ns),
                              cell_number(region->unclosed),
                          }));
}

void regions_finish(struct regions *regions, struct table *table)
{
    map_free(&regions->by_address);
    tdestroy(regions->tree, keep);
    VECTOR_EACH (struct pair, item, regions->all)
        item->key = ~((const struct region *)item->value)->total_ns;
    must(pairs_sort_vector(&regions->all));
    VECTOR_EACH (struct pair, item, regions->all) {
        struct region *region = (struct region *)item->value;
        add_row(table, region);
        distribution_free(&region->times);
        free(region);
    }
    vector_free(&regions->all);
}
