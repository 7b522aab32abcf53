/* Lists the views. */
#include "tools/analysis/views.h"

#include "dump/totals.h"

static int view_by_function(const struct inputs *inputs, struct table *table)
{
    struct totals totals;
    int error = totals_merge(&totals, inputs->traces, inputs->count);
    if (!error)
        error = totals_table(&totals, table);
    totals_free(&totals);
    return error;
}

const char *const view_words[] = {"function", "thread", "kernel", "copy", "caller", NULL};

int (*const view_builders[])(const struct inputs *inputs, struct table *table) = {
    view_by_function, view_by_thread, view_by_kernel, view_by_copy, view_by_caller};
