/* acceltap export */
#include <stdlib.h>

#include "dump/read/annotations.h"
#include "tools/base/progress.h"
#include "tools/base/units.h"
#include "tools/cli/command.h"
#include "tools/cli/destination.h"
#include "tools/export/formats.h"
#include "tools/input/inputs.h"
#include "tools/input/recorded.h"
#include "tools/input/recovery.h"
#include "tools/stream/window.h"
#include "tools/symbols/stored_lines.h"

static void require_rows(const struct inputs *inputs)
{
    size_t without_rows = 0;
    for (size_t i = 0; i < inputs->count; i++)
        without_rows += inputs->traces[i].process.level < LEVEL_CALLS;
    if (without_rows == inputs->count)
        die("cannot export %s: it was recorded at level totals, which keeps no calls; 'acceltap "
            "report --by function --format csv' gives its totals",
            inputs->traces[0].folder.path);
    if (without_rows)
        say("warning: %zu trace%s recorded at level totals, which keeps no calls, add%s no rows",
            without_rows, plural(without_rows), without_rows == 1 ? "s" : "");
}

static void say_what_is_missing(const struct inputs *inputs)
{
    uint64_t dropped = 0;
    uint64_t annotations = 0;
    for (const struct trace *trace = inputs->traces; trace < inputs->traces + inputs->count;
         trace++) {
        dropped += trace->damaged_bytes ? 0 : trace_dropped(trace);
        annotations += annotations_dropped(trace);
    }
    if (dropped)
        say("warning: %s call%s dropped for want of room, and %s no row",
            readable_count(dropped).text, dropped == 1 ? " was" : "s were",
            dropped == 1 ? "has" : "have");
    if (annotations)
        say("warning: this leaves out %s annotation%s without a row",
            readable_count(annotations).text, plural(annotations));
}

enum { FORMAT_CSV, FORMAT_PERFETTO, FORMAT_CHROME, FORMAT_FOLDED };
enum { RECORDS_CALLS, RECORDS_DEVICE, RECORDS_STACKS, RECORDS_RANGES, RECORDS_OPERATORS };

static void require_recorded(const struct inputs *inputs, int records)
{
    for (size_t i = 0; i < inputs->count; i++) {
        const struct trace *trace = &inputs->traces[i];
        if (records == RECORDS_DEVICE ? trace->process.device_time
                                      : records != RECORDS_STACKS || trace_keeps_stacks(trace))
            return;
    }
    die("cannot export %s: it has no %s; record it with 'acceltap run %s'",
        inputs->traces[0].folder.path, records == RECORDS_DEVICE ? "device times" : "call stacks",
        records == RECORDS_DEVICE ? "--device-time" : "--level stacks");
}

static int write_files(char **paths, bool all_runs)
{
    struct inputs inputs = {0};
    for (; *paths; paths++)
        inputs_find(&inputs, *paths, all_runs);
    require_rows(&inputs);
    int status = recovery_finish_all(&inputs, true);
    stored_lines_keep(&inputs);
    inputs_free(&inputs);
    return status;
}

static int export_main(const struct command *command, int count, char **arguments)
{
    static const char *const formats[] = {"csv", "perfetto", "chrome", "folded", NULL};
    static records_writer *const format_writers[] = {NULL, perfetto_write, chrome_write,
                                                     folded_write};
    static const char *const files[] = {"calls", "device", "stacks", "ranges", "operators", NULL};
    static records_writer *const file_writers[] = {
        calls_write_csv, device_write_csv, stacks_write_csv, ranges_write_csv, operators_write_csv};
    struct {
        const char *format, *records, *min_duration, *output, *files, *all;
    } given = {.files = "off", .all = "off"};
    struct window_flags window = {0};
    const struct flag flags[] = {
        {"format", 0, "FORMAT",
         "csv; perfetto or chrome, a timeline for ui.perfetto.dev; or folded, the call stacks for "
         "a flame graph. By default it goes by the output's ending (.pftrace, .json, .folded), or "
         "is csv.",
         &given.format},
        {"records", 0, "KIND",
         "Which file's columns the CSV has: calls (the default), device, stacks, ranges or "
         "operators.",
         &given.records},
        WINDOW_FLAGS(window),
        {"min-duration", 0, "TIME", "Leaves out what was shorter, as in 10us.",
         &given.min_duration},
        {"output", 'o', "FILE", "Writes to FILE instead of standard output.", &given.output},
        {"files", 0, NULL,
         "Instead, writes calls.csv and the other per-record files into each trace's own folder, "
         "as ACCELTAP_CSV=on does at exit.",
         &given.files},
        {"all", 0, NULL, "Merges all runs in a folder, not only the newest.", &given.all},
    };
    char **paths = command_parse(command, flags, COUNT_OF(flags), false, count, arguments);
    if (command_switch("files", given.files)) {
        if (given.format || given.records || window.from || window.to || window.steps ||
            window.step_mark || given.min_duration || given.output)
            die("--files writes whole files under their own names: it takes no option but --all");
        return write_files(paths, command_switch("all", given.all));
    }
    int format = command_format(given.format, given.output, formats);
    int records = command_choice("records", given.records, files,
                                 format == FORMAT_FOLDED ? RECORDS_STACKS : RECORDS_CALLS);
    window_flags_parse(&window);
    struct selection selection = {
        .is_by_calls = window.steps,
        .step_mark = window.step_mark,
        .locate = locate_frame,
        .min_duration_ns = command_duration("min-duration", given.min_duration, 0),
    };
    if (given.records && format != FORMAT_CSV)
        die("--records is for --format csv; %s has its own contents", formats[format]);

    struct inputs inputs;
    inputs_open(&inputs, paths, command_switch("all", given.all));
    require_rows(&inputs);
    say_what_is_missing(&inputs);
    require_recorded(&inputs, records);
    if (format == FORMAT_FOLDED)
        inputs_warn_of_missing_stacks(&inputs);
    struct period times = window_find(&inputs, &window);
    selection.from_ns = times.start_ns;
    selection.to_ns = times.end_ns - selection.is_by_calls;
    if (selection.from_ns > inputs_wall_ns(&inputs))
        say("warning: --from %s is past the end of the run, which took %s", window.from,
            readable_time(inputs_wall_ns(&inputs)).text);
    struct destination destination;
    destination_open(&destination, given.output);
    if (format == FORMAT_PERFETTO && destination.out.is_terminal)
        die("a Perfetto trace is not text: name a file with -o, as in -o timeline.pftrace");
    selection.traces = inputs.traces;
    selection.count = inputs.count;
    selection.progress = destination.out.is_terminal ? NULL : progress_show;
    records_writer *write_records =
        format == FORMAT_CSV ? file_writers[records] : format_writers[format];
    destination_close(&destination, paths[0], write_records(&destination.out, &selection));
    inputs_free(&inputs);
    return EXIT_SUCCESS;
}

const struct command command_export = {"export", "[options] [PATH...]",
                                       "Writes every call on one time axis.\nPATH is a trace or a "
                                       "folder of traces; several are merged.",
                                       export_main};
