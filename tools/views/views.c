/* Lists the views. */
#include "tools/views/views.h"

#include "dump/read/totals.h"
#include "tools/base/messages.h"
#include "tools/base/units.h"
#include "tools/views/activity.h"

/* Returns whether device times were asked for. */
static bool check_rows(const struct inputs *inputs, const char *view)
{
    bool has_rows = false;
    bool has_device_time = false;
    uint64_t without_row = 0;
    uint64_t uncollected = 0;
    for (const struct trace *trace = inputs->traces; trace < inputs->traces + inputs->count;
         trace++) {
        has_rows |= trace->process.level >= LEVEL_CALLS;
        has_device_time |= trace->process.device_time;
        without_row += trace_missing_rows(trace);
        uncollected += trace_uncollected(trace);
    }
    if (!has_rows)
        die("cannot report %s by %s: it was recorded at level totals, which keeps no calls; '--by "
            "function' gives its totals",
            inputs->traces[0].folder.path, view);
    if (without_row)
        say("warning: this leaves out %s call%s without a row", readable_count(without_row).text,
            plural(without_row));
    if (uncollected)
        say("warning: %s operation%s no device time, which was never collected",
            readable_count(uncollected).text, uncollected == 1 ? " has" : "s have");
    return has_device_time;
}

void view_check_device_rows(const struct inputs *inputs, const char *view)
{
    if (!check_rows(inputs, view))
        say("only host times were recorded; 'acceltap run --device-time' adds the device's");
}

void view_check_annotation_rows(const struct inputs *inputs, const char *view)
{
    check_rows(inputs, view);
    uint64_t without_row = 0;
    for (const struct trace *trace = inputs->traces; trace < inputs->traces + inputs->count;
         trace++)
        without_row += trace->annotations - LESSER(trace->annotation_rows, trace->annotations);
    if (without_row)
        say("warning: this leaves out %s annotation%s without a row",
            readable_count(without_row).text, plural(without_row));
}

static int view_by_function(const struct inputs *inputs, struct table *table)
{
    struct totals totals;
    int error = totals_merge(&totals, inputs->traces, inputs->count);
    if (!error)
        error = totals_table(&totals, table);
    totals_free(&totals);
    return error;
}

static int view_of_activity(const struct inputs *inputs, int view, activity_table *build,
                            struct table *table)
{
    view_check_device_rows(inputs, view_words[view]);
    struct activity activity;
    int error = activity_measure(&activity, inputs);
    if (!error)
        error = build(&activity, table);
    activity_free(&activity);
    return error;
}

static int view_by_kernel(const struct inputs *inputs, struct table *table)
{
    return view_of_activity(inputs, VIEW_KERNEL, kernel_table, table);
}

static int view_by_copy(const struct inputs *inputs, struct table *table)
{
    return view_of_activity(inputs, VIEW_COPY, copy_table, table);
}

static int view_by_device(const struct inputs *inputs, struct table *table)
{
    return view_of_activity(inputs, VIEW_DEVICE, device_table, table);
}

const char *const view_words[] = {"function", "thread",  "kernel", "copy", "device", "caller",
                                  "rank",     "finding", "range",  "step", "model",  NULL};

int (*const view_builders[])(const struct inputs *inputs, struct table *table) = {
    view_by_function, view_by_thread,  view_by_kernel, view_by_copy, view_by_device, view_by_caller,
    view_by_rank,     view_by_finding, view_by_range,  view_by_step, view_by_model};
