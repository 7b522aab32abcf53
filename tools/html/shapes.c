/* Makes distributions coarse enough to draw. */
#include "tools/html/shapes.h"

#include "buffer/histogram.h"
#include "tools/html/tables.h"

#define HISTOGRAMS_ROOM (200 * KIB)
#define FOURTH_ROOT_OF_TWO 1.1892071150027
#define COARSE_BUCKETS (4 * 57)
#define STEP_GROUPS 250

static void write_histogram(struct json *json, const uint64_t *fine)
{
    uint64_t counts[COARSE_BUCKETS] = {0};
    size_t first = COARSE_BUCKETS;
    size_t last = 0;
    double edge_ns = FOURTH_ROOT_OF_TWO;
    for (uint32_t bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        if (!fine[bucket])
            continue;
        for (; (double)histogram_middle(bucket) >= edge_ns; last++)
            edge_ns *= FOURTH_ROOT_OF_TWO;
        first = LESSER(first, last);
        counts[last] += fine[bucket];
    }
    first = LESSER(first, last);
    json_object(json, NULL, JSON_TIGHT);
    json_number(json, "first", first);
    json_numbers(json, "counts", counts + first, last + 1 - first);
    json_end(json);
}

void shapes_write_histograms(struct json *json, const struct totals *totals)
{
    uint64_t limit = page_position(json) + HISTOGRAMS_ROOM;
    json_array(json, "histograms", JSON_TIGHT);
    VECTOR_EACH (struct total, total, totals->items) {
        if (page_position(json) >= limit)
            break;

        if (total->timed && total->bucketed == total->timed)
            write_histogram(json, total->histogram);
        else
            json_number(json, NULL, NOT_KNOWN);
    }
    json_end(json);
}

struct step_group {
    uint64_t count;
    uint64_t outliers;
    uint64_t sum_ns;
    uint64_t min_ns;
    uint64_t max_ns;
};

void shapes_write_steps(struct json *json, const struct table *steps)
{
    size_t number = table_column(steps, "step");
    size_t duration = table_column(steps, "duration_ns");
    size_t outlier = table_column(steps, "outlier");
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    for (size_t row = 0; row < table_row_count(steps); row++) {
        first = LESSER(first, table_row(steps, row)[number].number);
        last = GREATER(last, table_row(steps, row)[number].number);
    }
    if (first > last)
        return;

    uint64_t width = (last - first) / STEP_GROUPS + 1;
    struct step_group groups[STEP_GROUPS] = {{0}};
    for (size_t row = 0; row < table_row_count(steps); row++) {
        const struct cell *cells = table_row(steps, row);
        struct step_group *group = &groups[(cells[number].number - first) / width];
        uint64_t ns = cells[duration].number;
        if (!cells[duration].is_known)
            continue;
        group->min_ns = group->count++ ? LESSER(group->min_ns, ns) : ns;
        group->max_ns = GREATER(group->max_ns, ns);
        group->sum_ns += ns;
        group->outliers += cells[outlier].number;
    }
    json_object(json, "steps", JSON_TIGHT);
    json_number(json, "first", first);
    json_number(json, "last", last);
    json_number(json, "width", width);
    json_array(json, "groups", JSON_TIGHT);
    for (const struct step_group *group = groups; group <= groups + (last - first) / width;
         group++) {
        json_object(json, NULL, JSON_TIGHT);
        json_number(json, "count", group->count);
        json_number(json, "outliers", group->outliers);
        json_number(json, "sum_ns", group->sum_ns);
        json_number(json, "min_ns", group->min_ns);
        json_number(json, "max_ns", group->max_ns);
        json_end(json);
    }
    json_end(json);
    json_end(json);
}
