/* Makes distributions coarse enough to draw. */
#include "tools/html/shapes.h"

#include "buffer/histogram.h"
#include "tools/html/json.h"

#define HISTOGRAMS_ROOM (200 * KIB)
#define FOURTH_ROOT_OF_TWO 1.1892071150027
#define COARSE_BUCKETS (4 * 57)
#define STEP_GROUPS 250

static void write_histogram(struct out *out, const uint64_t *fine)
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
    out_format(out, "{\"first\":%zu,\"counts\":", first);
    json_numbers(out, counts + first, last + 1 - first);
    out_text(out, "}");
}

void shapes_write_histograms(struct out *out, const struct totals *totals)
{
    uint64_t limit = json_position(out) + HISTOGRAMS_ROOM;
    out_text(out, "\"histograms\":[");
    VECTOR_EACH (struct total, total, totals->items) {
        if (json_position(out) >= limit)
            break;
        out_text(out, (char *)total == totals->items.data ? "" : ",\n");
        if (total->timed && total->bucketed == total->timed)
            write_histogram(out, total->histogram);
        else
            out_text(out, "null");
    }
    out_text(out, "],\n");
}

struct step_group {
    uint64_t count;
    uint64_t outliers;
    uint64_t sum_ns;
    uint64_t min_ns;
    uint64_t max_ns;
};

void shapes_write_steps(struct out *out, const struct table *steps)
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
    out_format(out, "\"steps\":{\"first\":%lu,\"last\":%lu,\"width\":%lu,\"groups\":[", first, last,
               width);
    for (size_t i = 0; i <= (last - first) / width; i++)
        out_format(
            out, "%s{\"count\":%lu,\"outliers\":%lu,\"sum_ns\":%lu,\"min_ns\":%lu,\"max_ns\":%lu}",
            i ? ",\n" : "", groups[i].count, groups[i].outliers, groups[i].sum_ns, groups[i].min_ns,
            groups[i].max_ns);
    out_text(out, "]},\n");
}
