/* acceltap report */
#include <stdlib.h>

#include "dump/results/results.h"
#include "tools/base/render.h"
#include "tools/cli/command.h"
#include "tools/cli/destination.h"
#include "tools/findings/rules.h"
#include "tools/findings/text.h"
#include "tools/html/page.h"
#include "tools/input/unknown_calls.h"
#include "tools/stream/window.h"
#include "tools/summary/open_calls.h"
#include "tools/summary/summary.h"
#include "tools/views/views.h"

#define NAME_WIDTH 120

enum report_format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON, FORMAT_HTML };

static void write_caveat(struct out *out, const struct inputs *inputs)
{
    if (unknown_calls_exist(inputs)) {
        out_text(out, "\nthe run ");
        unknown_calls_describe(out, inputs);
        out_text(out, ".\n");
    }
    OUT_STRING(caveat, MESSAGE_SIZE);
    open_calls_write_caveat(&caveat, inputs);
    if (caveat.size)
        out_format(out, "\n%s.\n", out_string(&caveat));
}

static int write_view(struct out *out, const struct view_request *request, const struct view *view,
                      enum report_format format)
{
    int error = view_want(view, request);
    error = error ? error : analysis_run(request->analysis);
    if (!error && view == &view_finding && format == FORMAT_TABLE) {
        findings_write_all(out, findings_in(request->analysis));
        return 0;
    }
    struct table table = {0};
    error = error ? error : view->table(request, &table);
    if (!error && format == FORMAT_TABLE) {
        render_text(out, &table, NAME_WIDTH);
        if (view->leaves_out_open_calls)
            write_caveat(out, request->analysis->inputs);
    } else if (!error) {
        render_data(out, &table, format == FORMAT_JSON);
    }
    vector_free(&table.cells);
    return error;
}

static void write_member(struct json *json, const char *key, const struct view_request *request,
                         const struct view *view)
{
    struct table table = {0};
    must(view->table(request, &table));
    render_json(json, key, &table);
    vector_free(&table.cells);
}

static int write_json_summary(struct out *out, const struct view_request *request)
{
    const struct inputs *inputs = request->analysis->inputs;
    view_want(&view_finding, request);
    int error = analysis_run(request->analysis);
    if (error)
        return error;
    struct json json = {.out = out};
    json_object(&json, NULL, JSON_LINES);
    json_array(&json, "processes", JSON_LINES);
    for (size_t i = 0; i < inputs->count; i++) {
        struct totals totals;
        must(totals_merge(&totals, &inputs->traces[i], 1));
        profile_write_json(&json, &inputs->traces[i], &totals);
        totals_free(&totals);
    }
    json_end(&json);
    json_bool(&json, "knows_calls", !unknown_calls_exist(inputs));
    write_member(&json, "functions", request, &view_function);
    write_member(&json, "findings", request, &view_finding);
    json_number(&json, "replay_error_ns", findings_replay_error_ns(request->analysis));
    json_end(&json);
    out_text(out, "\n");
    return 0;
}

static int report_main(const struct command *command, int count, char **arguments)
{
    static const char *const formats[] = {"table", "csv", "json", "html", NULL};
    const char *by = NULL;
    const char *format_name = NULL;
    const char *output = NULL;
    const char *all = "off";
    OUT_STRING(why, MESSAGE_SIZE);
    OUT_STRING(by_help, 256);
    out_text(&by_help, "One table instead of the summary: ");
    command_list_words(&by_help, view_words);
    out_text(&by_help, ".");
    struct analysis analysis;
    struct view_request request = {&analysis, .why = &why};
    struct window_flags window = {0};
    const char **names = request.step_names.names;
    const struct flag flags[] = {
        {"by", 0, "VIEW", out_string(&by_help), &by},
        WINDOW_FLAGS(window),
        {"fp-point", 0, "NAME",
         "For --by step: the kernel, range or operator that starts the forward pass.",
         &names[STEP_FORWARD]},
        {"bp-point", 0, "NAME", "For --by step: the one that ends the backward pass.",
         &names[STEP_BACKWARD]},
        {"format", 0, "FORMAT",
         "table, csv, json, or html for one page with every view. The default goes by the ending "
         "of FILE, or else is table.",
         &format_name},
        {"output", 'o', "FILE", "Writes to FILE instead of standard output.", &output},
        {"all", 0, NULL, "Merges all runs in a folder, not only the newest.", &all},
    };
    char **paths = command_parse(command, flags, COUNT_OF(flags), false, count, arguments);
    enum report_format format = (enum report_format)command_format(format_name, output, formats);
    window_flags_parse(&window);
    bool has_points = names[STEP_FORWARD] || names[STEP_BACKWARD];
    bool means_steps = has_points || (window.step_mark && format == FORMAT_CSV);
    int view = command_choice("by", by, view_words,
                              means_steps            ? VIEW_NUMBER_OF_step
                              : format == FORMAT_CSV ? VIEW_NUMBER_OF_function
                                                     : -1);
    if (by && format == FORMAT_HTML)
        die("--format html has every view: leave --by out");
    if (has_points && view != VIEW_NUMBER_OF_step)
        die("--fp-point and --bp-point are for --by step, not --by %s", by);

    struct inputs inputs;
    inputs_open(&inputs, paths, command_switch("all", all));
    window_apply(&inputs, &window);
    analysis_open(&analysis, &inputs);
    request.is_for_page = format == FORMAT_HTML;
    struct destination destination;
    destination_open(&destination, output);
    struct out *out = &destination.out;
    int error =
        format == FORMAT_HTML   ? html_write(out, &request, &(struct subject){.path = paths[0]})
        : view >= 0             ? write_view(out, &request, views[view], format)
        : format == FORMAT_JSON ? write_json_summary(out, &request)
                                : summary_write(out, &inputs, &(struct subject){.path = paths[0]});
    if (why.size)
        die("%s", out_string(&why));
    destination_close(&destination, paths[0], error);
    analysis_close(&analysis);
    inputs_free(&inputs);
    return EXIT_SUCCESS;
}

const struct command command_report = {
    "report", "[options] [PATH...]",
    "Prints the summary of a run, or one view of it.\n"
    "PATH is a trace or a folder of traces; several are merged. A process that was\n"
    "killed, or is still running, is read as it is.",
    report_main};
