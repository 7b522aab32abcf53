/* How busy each device was. */
#include "dump/base/sort.h"
#include "tools/symbols/sources.h"
#include "tools/views/activity.h"
#include "tools/views/views.h"

static struct cell cell_if_given(const char *text)
{
    return *text ? cell_text(text_keep(text)) : (struct cell){0};
}

int device_table(const struct activity *activity, struct table *table)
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
    };
    *table = (struct table){.columns = columns, .column_count = COUNT_OF(columns)};
    int error = 0;
    VECTOR_EACH (struct pair, item, activity->devices.uses) {
        const struct device_use *use = (const void *)item->value;
        struct cell cells[COUNT_OF(columns)] = {
            cell_text(text_keep(use->host)),
            cell_if_given(use->device.api),
            cell_number(use->device.ordinal),
            cell_if_given(use->device.name),
            cell_if_given(use->device.bus),
            cell_number(use->operations),
            cell_number(use->busy_ns),
            cell_number(use->last_ns - use->first_ns),
            cell_percent(use->busy_ns, use->last_ns - use->first_ns),
            cell_percent(use->busy_ns, activity->devices.recorded.total_ns),
        };
        if (!error && use->operations)
            error = table_add(table, cells);
    }
    return error;
}
