/* What the host was doing while its devices had nothing to do. */
#include "tools/views/idle.h"
#include "tools/views/views.h"

static int make_table(const struct view_request *request, struct table *table)
{
    static const char *const phases[] = {"start-up", "steady", "teardown"};
    static const struct column columns[] = {
        {"file", UNIT_TEXT},     {"line", UNIT_ID},         {"caller", UNIT_TEXT},
        {"idle_ns", UNIT_NS},    {"percent", UNIT_PERCENT}, {"phase", UNIT_TEXT},
        {"activity", UNIT_TEXT},
    };
    struct idle_result *result = analysis_result(request->analysis, &idle_analyzer);
    *table = (struct table){.columns = columns, .column_count = COUNT_OF(columns)};
    if (result->has_holes)
        table->footnote =
            "Rows were dropped, so this is only about the time from the first row to the\n"
            "last, and a gap may be where rows are missing.";
    else if (result->has_bounds)
        table->footnote = "Without device times, the device may have been at work in these gaps,\n"
                          "and idle in shorter ones. 'acceltap run --device-time' tells.";
    set_sort_largest_first(&result->rows, offsetof(struct idle_row, idle_ns));
    uint64_t all_ns = 0;
    SET_EACH (const struct idle_row, row, result->rows)
        all_ns += row->idle_ns;
    SET_EACH (const struct idle_row, row, result->rows) {
        struct cell cells[COUNT_OF(columns)] = {
            row->file ? cell_text(row->file) : (struct cell){0},
            cell_if(row->line, row->line),
            cell_text(row->caller),
            cell_number(row->idle_ns),
            cell_percent(row->idle_ns, all_ns),
            cell_text(phases[row->phase]),
            cell_text(row->activity),
        };
        must(table_add(table, cells));
    }
    return 0;
}

static int check(const struct view_request *request)
{
    return view_check_rows(request, "idle");
}

const struct view view_idle = {"idle", check, &idle_analyzer, make_table, .page_order = 6};
