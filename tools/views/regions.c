/* Finds regions by their texts, and adds them up. */
#include "tools/views/regions.h"

struct region *regions_find(struct set *regions, const char *name, const char *detail)
{
    struct region *region =
        set_named(regions, name, *detail ? (uintptr_t)text_keep(detail) : 0, sizeof(*region));
    region->detail = detail;
    return region;
}

void regions_merge(struct set *whole, struct set *part)
{
    if (!set_count(whole)) {
        *whole = *part;
        return;
    }
    SET_EACH (struct region, own, *part) {
        struct region *region = regions_find(whole, own->name, own->detail);
        distribution_merge(&region->times, &own->times);
        region->total_ns += own->total_ns;
        region->unclosed += own->unclosed;
        effort_add(&region->effort, own->effort);
    }
    set_free(part);
}

void regions_release(void *regions)
{
    SET_EACH (struct region, region, *(struct set *)regions)
        distribution_free(&region->times);
    set_free(regions);
}

static void add_row(struct table *table, const struct region *region)
{
    const struct distribution *times = &region->times;
    must(table_add(table, (struct cell[REGION_CELLS]){
                              cell_text(region->name),
                              *region->detail ? cell_text(region->detail) : (struct cell){0},
                              cell_number(times->count),
                              cell_if(times->count, region->total_ns),
                              distribution_mean(times),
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

void regions_list(struct set *regions, struct table *table)
{
    map_free(&regions->places);
    set_sort_largest_first(regions, offsetof(struct region, total_ns));
    SET_EACH (struct region, region, *regions)
        add_row(table, region);
}
