/* Each kernel's launches, and with device times how long they ran and how long they were queued. */
#include "tools/views/views.h"
#include "tools/views/work.h"

static int make_table(const struct view_request *request, struct table *table)
{
    static const struct column columns[] = {
        {"name", UNIT_TEXT},       {"calls", UNIT_COUNT},     {"timed", UNIT_COUNT},
        {"total_ns", UNIT_NS},     {"percent", UNIT_PERCENT}, {"mean_ns", UNIT_NS},
        {"min_ns", UNIT_NS},       {"p50_ns", UNIT_NS},       {"p90_ns", UNIT_NS},
        {"p99_ns", UNIT_NS},       {"max_ns", UNIT_NS},       {"delay_p50_ns", UNIT_NS},
        {"delay_p99_ns", UNIT_NS}, {"host_ns", UNIT_NS},
    };
    *table = (struct table){.columns = columns, .column_count = COUNT_OF(columns)};
    const struct work_result *work = analysis_result(request->analysis, &work_analyzer);
    if (work->unknown_executions)
        table->footnote = "What some graphs or models contain is not known, so each of their "
                          "executions counts as one launch.";
    else if (work->has_whole_lists)
        table->footnote =
            "A graph or a list was timed as a whole. Its kernels are counted in their "
            "own rows, without their times.";
    int error = 0;
    uint64_t all_ns = 0;
    SET_EACH (struct work_group, group, work->groups)
        all_ns += group->category == CATEGORY_LAUNCH ? group->spans.sum : 0;
    SET_EACH (struct work_group, group, work->groups) {
        const struct distribution *spans = &group->spans;
        struct cell cells[COUNT_OF(columns)] = {
            cell_symbol(group->name),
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
            cell_if(group->calls > group->replayed, group->host_ns),
        };
        if (!error && group->category == CATEGORY_LAUNCH)
            error = table_add(table, cells);
    }
    return error;
}

static int check(const struct view_request *request)
{
    return view_check_device_rows(request, "kernel");
}

const struct view view_kernel = {"kernel", check, &work_analyzer, make_table, .page_order = 10};
