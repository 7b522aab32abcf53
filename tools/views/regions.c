/* Finds regions by their texts, and adds them up. */
#include "tools/views/regions.h"

#include "tools/base/render.h"
#include "tools/base/units.h"

struct region *regions_find(struct set *regions, const char *name, const char *detail)
{
    struct region *region =
        set_named(regions, name, *detail ? (uintptr_t)text_keep(detail) : 0, sizeof(*region));
    region->detail = detail;
    return region;
}

void region_watch_event(struct region_watch *watch, struct region *region,
                        const struct scope_event *event)
{
    uint32_t process = event->thread->process->number;
    uint64_t work = *VECTOR_AT(watch->work, uint64_t, process);
    uint64_t *open = map_at(&watch->open, (uintptr_t)region, process);
    must(watch->open.error);
    if (event->change == SCOPE_OPENS) {
        region->all_work -= (*open)++ ? 0 : work;
    } else if (!--*open) {
        region->all_work += work;
        map_remove(&watch->open, (uintptr_t)region, process);
    }
}

void region_watch_free(struct region_watch *watch)
{
    vector_free(&watch->work);
    map_free(&watch->open);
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
        region->own_work += own->own_work;
        region->all_work += own->all_work;
    }
    set_free(part);
}

void regions_release(void *regions)
{
    SET_EACH (struct region, region, *(struct set *)regions)
        distribution_free(&region->times);
    set_free(regions);
}

static uint64_t work_elsewhere(const struct region *region)
{
    return region->all_work - LESSER(region->own_work, region->all_work);
}

void regions_warn(const struct set *regions, const char *kind)
{
    const struct region *worst = NULL;
    size_t count = 0;
    SET_EACH (const struct region, region, *regions) {
        if (!scope_may_lack_work(region->own_work, work_elsewhere(region)))
            continue;
        count++;
        worst = worst && work_elsewhere(worst) >= work_elsewhere(region) ? worst : region;
    }
    if (!worst)
        return;
    OUT_STRING(text, MESSAGE_SIZE);
    out_format(&text, "other threads asked for %s operation%s during the %s '",
               readable_count(work_elsewhere(worst)).text, plural(work_elsewhere(worst)), kind);
    out_name(&text, worst->name, 60);
    out_text(&text, "', which may have caused that work but does not count it");
    if (count > 1)
        out_format(&text, "; the same goes for %zu more %s%s", count - 1, kind, plural(count - 1));
    say("warning: %s", out_string(&text));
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
                              cell_if(work_elsewhere(region), work_elsewhere(region)),
                          }));
}

void regions_list(struct set *regions, struct table *table)
{
    map_free(&regions->places);
    set_sort_largest_first(regions, offsetof(struct region, total_ns));
    SET_EACH (struct region, region, *regions)
        add_row(table, region);
}
