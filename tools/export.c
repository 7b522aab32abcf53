/* acceltap export */
#include <stdlib.h>

#include "dump/results.h"
#include "tools/command.h"
#include "tools/destination.h"
#include "tools/inputs.h"
#include "tools/progress.h"
#include "tools/units.h"

static void say_what_is_missing(const struct inputs *inputs)
{
    size_t without_rows = 0;
    uint64_t dropped = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        const struct trace *trace = &inputs->traces[i];
        without_rows += trace->process.level < LEVEL_CALLS;
        dropped += trace->damaged_bytes ? 0 : trace_dropped(trace);
    }
    if (without_rows == inputs->count)
        die("cannot export %s: it was recorded at level totals, which keeps no calls; 'acceltap "
            "report --by function --format csv' gives its totals",
            inputs->traces[0].folder.path);
    if (without_rows)
        say("warning: %zu trace%s recorded at level totals, which keeps no calls, add%s no rows",
            without_rows, plural(without_rows), without_rows == 1 ? "s" : "");
    if (dropped)
        say("warning: %s call%s dropped for want of room, and %s no row",
            readable_count(dropped).text, dropped == 1 ? " was" : "s were",
            dropped == 1 ? "has" : "have");
}

static int export_main(const struct command *command, int count, char **arguments)
{
    static const char *const formats[] = {"csv", NULL};
    const char *format = NULL;
    const char *output = NULL;
    const char *all = "off";
    const struct flag flags[] = {
        {"format", 0, "FORMAT", "csv (the default): the columns of calls.csv.", &format},
        {"output", 'o', "FILE", "Writes to FILE instead of standard output.", &output},
        {"all", 0, NULL, "Merges all runs in a folder, not only the newest.", &all},
    };
    char **paths = command_parse(command, flags, COUNT_OF(flags), false, count, arguments);
    command_choice("format", format, formats, 0);

    struct inputs inputs;
    inputs_open(&inputs, paths, command_switch("all", all));
    say_what_is_missing(&inputs);
    struct destination destination;
    destination_open(&destination, output);
    int error = calls_write_csv(&destination.out, inputs.traces, inputs.count,
                                destination.out.is_terminal ? NULL : progress_show);
    destination_close(&destination, paths[0], error);
    inputs_free(&inputs);
    return EXIT_SUCCESS;
}

const struct command command_export = {"export", "[options] PATH...",
                                       "Writes every call on one time axis.\nPATH is a trace or a "
                                       "folder of traces; several are merged.",
                                       export_main};
