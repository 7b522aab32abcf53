/* Copies, fills and maps: their rate on the device, and how much of a blocking call was waiting. */
#include "tools/views/views.h"
#include "tools/views/work.h"

static int make_table(const struct view_request *request, struct table *table)
{
    static const struct column columns[] = {
        {"function", UNIT_TEXT},   {"direction", UNIT_TEXT}, {"calls", UNIT_COUNT},
        {"timed", UNIT_COUNT},     {"bytes", UNIT_BYTES},    {"device_ns", UNIT_NS},
        {"gb_per_s", UNIT_RATE},   {"p50_ns", UNIT_NS},      {"p99_ns", UNIT_NS},
        {"host_ns", UNIT_NS},      {"waiting_ns", UNIT_NS},  {"own_ns", UNIT_NS},
        {"waited_for", UNIT_TEXT},
    };
    *table = (struct table){.columns = columns, .column_count = COUNT_OF(columns)};
    const struct work_result *work = analysis_result(request->analysis, &work_analyzer);
    int error = 0;
    SET_EACH (struct work_group, group, work->groups) {
        const struct distribution *spans = &group->spans;
        bool is_split =
            !group->replayed && (spans->count || group->waiting_ns ||
                                 (work->has_spans && group->category == CATEGORY_MEMORY));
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
            cell_if(!group->replayed, group->host_ns),
            cell_if(is_split, group->waiting_ns),
            cell_if(is_split, group->host_ns - LESSER(group->waiting_ns, group->host_ns)),
            group->waited_for ? cell_symbol(group->waited_for->work->name) : (struct cell){0},
        };
        /* An allocation or a release is of interest here only if it blocks. */
        bool is_copy = group->category == CATEGORY_MEMORY ? group->direction || group->waiting_ns
                                                          : group->category > CATEGORY_LAUNCH;
        if (!error && is_copy)
            error = table_add(table, cells);
    }
    return error;
}

static int check(const struct view_request *request)
{
    return view_check_device_rows(request, "copy");
}

const struct view view_copy = {"copy", check, &work_analyzer, make_table, .page_order = 1};
