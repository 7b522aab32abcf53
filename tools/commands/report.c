/* acceltap report */
#include <stdlib.h>

#include "dump/results/results.h"
#include "tools/base/render.h"
#include "tools/cli/command.h"
#include "tools/cli/destination.h"
#include "tools/findings/text.h"
#include "tools/html/page.h"
#include "tools/input/unknown_calls.h"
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

static int write_view(struct out *out, const struct inputs *inputs, int view,
                      enum report_format format)
{
    if (view == VIEW_FINDING && format == FORMAT_TABLE)
        return findings_write_all(out, inputs);
    struct table table = {0};
    int error = view_builders[view](inputs, &table);
    if (!error && format == FORMAT_TABLE) {
        render_text(out, &table, NAME_WIDTH);
        if (view == VIEW_FUNCTION || view == VIEW_CALLER || view == VIEW_THREAD)
            write_caveat(out, inputs);
    } else if (!error) {
        render_data(out, &table, format == FORMAT_JSON);
    }
    vector_free(&table.cells);
    return error;
}

static int write_json_summary(struct out *out, const struct inputs *inputs)
{
    out_text(out, "{\"processes\": [");
    for (size_t i = 0; i < inputs->count; i++) {
        struct totals totals;
        must(totals_merge(&totals, &inputs->traces[i], 1));
        out_text(out, i ? ", " : "");
        profile_write_json(out, &inputs->traces[i], &totals);
        totals_free(&totals);
    }
    out_format(out, "],\n\"knows_calls\": %s,\n\"functions\": ",
               unknown_calls_exist(inputs) ? "false" : "true");
    int error = write_view(out, inputs, VIEW_FUNCTION, FORMAT_JSON);
    out_text(out, ",\"findings\": ");
    error = error ? error : write_view(out, inputs, VIEW_FINDING, FORMAT_JSON);
    out_text(out, "}\n");
    return error;
}

static int report_main(const struct command *command, int count, char **arguments)
{
    static const char *const formats[] = {"table", "csv", "json", "html", NULL};
    const char *by = NULL;
    const char *format_name = NULL;
    const char *output = NULL;
    const char *all = "off";
    const char **names = view_step_names.names;
    const struct flag flags[] = {
        {"by", 0, "VIEW",
         "One table instead of the summary: function, thread, kernel, copy, device, caller, "
         "range, step, model, rank or finding.",
         &by},
        {"step-mark", 0, "NAME",
         "For --by step: each start of this range, kernel or function begins a step.",
         &names[STEP_MARK]},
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
    bool has_step_names = names[STEP_MARK] || names[STEP_FORWARD] || names[STEP_BACKWARD];
    int view = command_choice("by", by, view_words,
                              has_step_names         ? VIEW_STEP
                              : format == FORMAT_CSV ? VIEW_FUNCTION
                                                     : -1);
    if (by && format == FORMAT_HTML)
        die("--format html has every view: leave --by out");
    if (has_step_names && view != VIEW_STEP)
        die("--step-mark, --fp-point and --bp-point are for --by step, not --by %s", by);

    struct inputs inputs;
    inputs_open(&inputs, paths, command_switch("all", all));
    struct destination destination;
    destination_open(&destination, output);
    struct out *out = &destination.out;
    int error =
        format == FORMAT_HTML   ? html_write(out, &inputs, &(struct subject){.path = paths[0]})
        : view >= 0             ? write_view(out, &inputs, view, format)
        : format == FORMAT_JSON ? write_json_summary(out, &inputs)
                                : summary_write(out, &inputs, &(struct subject){.path = paths[0]});
    destination_close(&destination, paths[0], error);
    inputs_free(&inputs);
    return EXIT_SUCCESS;
}

const struct command command_report = {
    "report", "[options] [PATH...]",
    "Prints the summary of a run, or one view of it.\n"
    "PATH is a trace or a folder of traces; several are merged. A process that was\n"
    "killed, or is still running, is read as it is.",
    report_main};
