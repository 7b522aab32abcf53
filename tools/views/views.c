/* Lists the views, and says what the traces lack for them. */
#include "tools/views/views.h"

#include "tools/base/units.h"

#define VIEW_ADDRESS(name) &view_##name,
#define VIEW_WORD(name) #name,

const struct view *const views[] = {VIEWS(VIEW_ADDRESS)};
const char *const view_words[] = {VIEWS(VIEW_WORD) NULL};

int view_want(const struct view *view, const struct view_request *request)
{
    int error = view->check && !request->is_for_page ? view->check(request) : 0;
    if (!error && view->analyzer)
        analysis_want(request->analysis, view->analyzer, request);
    return error;
}

int view_check_rows(const struct view_request *request, const char *view)
{
    const struct inputs *inputs = request->analysis->inputs;
    if (!inputs_sum(inputs, trace_keeps_calls)) {
        out_format(request->why,
                   "cannot report %s by %s: it was recorded at level totals, which keeps no calls; "
                   "'--by function' gives its totals",
                   inputs->traces[0].folder.path, view);
        return -EINVAL;
    }
    uint64_t without_row = inputs_sum(inputs, trace_missing_rows);
    uint64_t uncollected = inputs_sum(inputs, trace_uncollected);
    if (without_row)
        say("warning: this leaves out %s call%s without a row", readable_count(without_row).text,
            plural(without_row));
    if (uncollected)
        say("warning: %s operation%s no device time, which was never collected",
            readable_count(uncollected).text, uncollected == 1 ? " has" : "s have");
    return 0;
}

static uint64_t has_device_time(const struct trace *trace)
{
    return trace->process.device_time;
}

int view_check_device_rows(const struct view_request *request, const char *view)
{
    int error = view_check_rows(request, view);
    if (!error && !inputs_sum(request->analysis->inputs, has_device_time))
        say("only host times were recorded; 'acceltap run --device-time' adds the device's");
    return error;
}

static uint64_t annotations_without_row(const struct trace *trace)
{
    return trace->annotations - LESSER(trace->annotation_rows, trace->annotations);
}

int view_check_annotation_rows(const struct view_request *request, const char *view)
{
    int error = view_check_rows(request, view);
    uint64_t without_row = inputs_sum(request->analysis->inputs, annotations_without_row);
    if (!error && without_row)
        say("warning: this leaves out %s annotation%s without a row",
            readable_count(without_row).text, plural(without_row));
    return error;
}
