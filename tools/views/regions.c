/* Finds a region by where its texts lie, or else by the texts. */
#include "tools/views/regions.h"

#include "tools/base/messages.h"
#include "tools/base/named.h"

struct region *regions_find(struct regions *regions, const char *name, const char *detail)
{
    struct recent_region *recent =
        &regions->recent[slot_of((uintptr_t)name + (uintptr_t)detail, RECENT_REGION_BITS)];
    if (LIKELY(recent->name == name && recent->detail == detail))
        return recent->region;
    struct region *region = named_at(
        &regions->all, name, (uintptr_t)set_text(&regions->details, detail), sizeof(*region));
    region->detail = detail;
    *recent = (struct recent_region){name, detail, region};
    return region;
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

void regions_finish(struct regions *regions, struct table *table)
{
    map_free(&regions->all.places);
    sort_largest_first(&regions->all, offsetof(struct region, total_ns));
    VECTOR_EACH (struct region *, region, regions->all.items) {
        add_row(table, *region);
        distribution_free(&(*region)->times);
    }
    set_free(&regions->all);
    set_free(&regions->details);
}
