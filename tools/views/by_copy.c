/* Copies, fills and maps: their rate on the device, and how much of a blocking call was waiting. */
#include "tools/views/activity.h"
#include "tools/views/views.h"

int copy_table(const struct activity *activity, struct table *table)
{
    static const struct column columns[] = {
        {"function", UNIT_TEXT},   {"direction", UNIT_TEXT}, {"calls", UNIT_COUNT},
        {"timed", UNIT_COUNT},     {"bytes", UNIT_BYTES},    {"device_ns", UNIT_NS},
        {"gb_per_s", UNIT_RATE},   {"p50_ns", UNIT_NS},      {"p99_ns", UNIT_NS},
        {"host_ns", UNIT_NS},      {"waiting_ns", UNIT_NS},  {"own_ns", UNIT_NS},
        {"waited_for", UNIT_TEXT},
    };
    *table = (struct table){.columns = columns, .column_count = COUNT_OF(columns)};
    int error = 0;
    WORK_GROUPS_EACH (group, activity->groups) {
        const struct distribution *spans = &group->spans;
        bool is_split = spans->count || (activity->has_spans && group->category == CATEGORY_MEMORY);
        struct cell cells[COUNT_OF(columns)] = {
            cell_text(group->name),
            group->direction ? cell_text(direction_words[group->direction]) : (struct cell){0},
            cell_number(group->calls),
            cell_number(spans->count),
            cell_if(group->bytes, group->bytes),
            cell_if(spans->count, spans->sum),
            cell_rate(group->timed_bytes, spans->sum),
            distribution_percentile(spans, 50),
            distribution_percentile(spans, 99),
            cell_number(group->host_ns),
            cell_if(is_split, group->waiting_ns),
            cell_if(is_split, group->host_ns - LESSER(group->waiting_ns, group->host_ns)),
            group->waiting_ns ? cell_text(work_waited_for(group)) : (struct cell){0},
        };
        /* An allocation or a release is of interest here only if it blocks. */
        bool is_copy = group->category == CATEGORY_MEMORY ? group->direction || group->waiting_ns
                                                          : group->category != CATEGORY_LAUNCH;
        if (!error && is_copy)
            error = table_add(table, cells);
    }
    return error;
}
