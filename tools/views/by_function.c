/* Each function's totals, which need no pass over the calls. */
#include "dump/read/totals.h"
#include "tools/views/views.h"

static int make_table(const struct view_request *request, struct table *table)
{
    const struct inputs *inputs = request->analysis->inputs;
    struct totals totals;
    int error = totals_merge(&totals, inputs->traces, inputs->count);
    if (!error)
        error = totals_table(&totals, table);
    totals_free(&totals);
    return error;
}

const struct view view_function = {"function", .table = make_table, .leaves_out_open_calls = true,
                                   .page_order = 7};
