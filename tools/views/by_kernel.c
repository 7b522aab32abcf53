/* Each kernel's launches, and with device times how long they ran and how long they were queued. */
#include "tools/views/activity.h"
#include "tools/views/views.h"

int kernel_table(const struct activity *activity, struct table *table)
{
    static const struct column columns[] = {
        {"name", UNIT_TEXT},       {"calls", UNIT_COUNT},     {"timed", UNIT_COUNT},
        {"total_ns", UNIT_NS},     {"percent", UNIT_PERCENT}, {"mean_ns", UNIT_NS},
        {"min_ns", UNIT_NS},       {"p50_ns", UNIT_NS},       {"p90_ns", UNIT_NS},
        {"p99_ns", UNIT_NS},       {"max_ns", UNIT_NS},       {"delay_p50_ns", UNIT_NS},
        {"delay_p99_ns", UNIT_NS}, {"host_ns", UNIT_NS},
    };
    *table = (struct table){.columns = columns, .column_count = COUNT_OF(columns)};
    int error = 0;
    uint64_t all_ns = 0;
    WORK_GROUPS_EACH (group, activity->groups)
        all_ns += group->category == CATEGORY_LAUNCH ? group->spans.sum : 0;
    WORK_GROUPS_EACH (group, activity->groups) {
        const struct distribution *spans = &group->spans;
        struct cell cells[COUNT_OF(columns)] = {
            cell_text(group->name),
            cell_number(group->calls),
            cell_number(spans->count),
            cell_if(spans->count, spans->sum),
            cell_if(spans->count, cell_percent(spans->sum, all_ns).number),
            distribution_mean(spans),
            cell_if(spans->count, spans->min),
            distribution_percentile(spans, 50),
            distribution_percentile(spans, 90),
            distribution_percentile(spans, 99),
            cell_if(spans->count, spans->max),
            distribution_percentile(&group->delays, 50),
            distribution_percentile(&group->delays, 99),
            cell_number(group->host_ns),
        };
        if (!error && group->category == CATEGORY_LAUNCH)
            error = table_add(table, cells);
    }
    return error;
}
