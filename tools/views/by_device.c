/* How busy each device was. */
#include "tools/views/busy.h"
#include "tools/views/views.h"

static struct cell cell_if_given(const char *text)
{
    return *text ? cell_text(text_keep(text)) : (struct cell){0};
}

static int make_table(const struct view_request *request, struct table *table)
{
    static const struct column columns[] = {
        {"host", UNIT_TEXT},
        {"api", UNIT_TEXT},
        {"device", UNIT_ID},
        {"name", UNIT_TEXT},
        {"bus", UNIT_TEXT},
        {"operations", UNIT_COUNT},
        {"busy_ns", UNIT_NS},
        {"window_ns", UNIT_NS},
        {"percent_of_window", UNIT_PERCENT},
        {"percent_of_wall", UNIT_PERCENT},
        {"percent_of_steady_state", UNIT_PERCENT},
    };
    *table = (struct table){.columns = columns, .column_count = COUNT_OF(columns)};
    int error = 0;
    const struct vector *uses = analysis_result(request->analysis, &busy_analyzer);
    VECTOR_EACH (const struct device_use, use, *uses) {
        struct cell cells[COUNT_OF(columns)] = {
            cell_text(text_keep(use->identity.host)),
            cell_if_given(use->identity.device.api),
            cell_number(use->identity.device.ordinal),
            cell_if_given(use->identity.device.name),
            cell_if_given(use->identity.device.bus),
            cell_number(use->operations),
            cell_number(use->busy_ns),
            cell_number(use->last_ns - use->first_ns),
            cell_percent(use->busy_ns, use->last_ns - use->first_ns),
            cell_percent(use->busy_ns, use->whole_ns),
            cell_if(use->steady_ns, cell_percent(use->steady_busy_ns, use->steady_ns).number),
        };
        if (!error)
            error = table_add(table, cells);
    }
    return error;
}

static int check(const struct view_request *request)
{
    return view_check_device_rows(request, "device");
}

const struct view view_device = {"device", check, &busy_analyzer, make_table, .page_order = 5};
