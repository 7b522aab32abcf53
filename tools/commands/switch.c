/* acceltap start and acceltap stop */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "preload/options/options.h"
#include "tools/cli/command.h"
#include "tools/input/inputs.h"

static bool has_subscribers(const struct switches *switches)
{
    for (size_t i = 0; i < SUBSCRIPTION_LIMIT; i++)
        if (switches->subscriptions[i].count)
            return true;
    return false;
}

/* -ESRCH for a process that is not running. */
static int change(const struct trace *trace, const struct interest *interest, bool starts,
                  struct out *why)
{
    struct folder live;
    struct live_view view;
    if (live_find(&live, &trace->folder, &trace->process) != 0 || !live_is_running(&live))
        return -ESRCH;
    int error = live_view_control(&view, &live, trace->process.id, why);
    live_view_close(&view);
    if (error || (error = live_view_switches(&view, &live, trace->process.id, true)))
        return error;
    struct switches *switches = view.memory;
    switches_lock(switches, clock_monotonic_ns());
    error = starts ? switches_start(switches, interest) : switches_stop(switches, interest);
    switches_unlock(switches, clock_monotonic_ns());
    if (error)
        out_text(why, starts ? "it has 64 subscriptions to models already"
                             : "one of those models has no subscription to end");
    else if (!starts && !*interest->models && has_subscribers(switches))
        say("process %lu still records the models that it is subscribed to", trace->process.pid);
    live_view_close(&view);
    return error;
}

static int switch_main(const struct command *command, int count, char **arguments)
{
    static const char *const variables[] = {"DEVICES", "CATEGORIES", "MODELS"};
    bool starts = command == &command_start;
    const char *values[COUNT_OF(variables)] = {NULL};
    const struct flag flags[] = {
        {"devices", 0, "LIST", "Only on these devices, as in 0,2-3.", &values[0]},
        {"categories", 0, "LIST", "Only these categories, as in launch,memcpy.", &values[1]},
        {"models", 0, "LIST",
         starts ? "Subscribes to these models instead, by name, number or glob. Subscriptions are "
                  "counted."
                : "Ends one subscription to each of these models instead.",
         &values[2]},
    };
    char **paths = command_parse(command, flags, COUNT_OF(flags), false, count, arguments);
    struct options options;
    options_init(&options);
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        OUT_STRING(flag, 32);
        OUT_STRING(why, MESSAGE_SIZE);
        out_format(&flag, "--%s", flags[i].name);
        if (values[i] &&
            !option_set(&options, option_named(variables[i]), values[i], out_string(&flag), &why))
            die("%s", out_string(&why));
    }

    struct inputs inputs = {0};
    for (char **path = paths; *path; path++) {
        if (**path && !(*path)[strspn(*path, "0123456789")] && access(*path, F_OK) < 0)
            die("cannot %s %s: name the run's folder, or the process's folder in it, not a pid",
                command->name, *path);
        inputs_find(&inputs, *path, true);
    }
    size_t running = 0;
    bool has_failed = false;
    for (const struct trace *trace = inputs.traces; trace < inputs.traces + inputs.count; trace++) {
        OUT_STRING(why, MESSAGE_SIZE);
        int error = change(trace, &options.interest, starts, &why);
        running += error != -ESRCH;
        has_failed |= error && error != -ESRCH;
        if (!error)
            printf("%lu\n", trace->process.pid);
        else if (error != -ESRCH)
            say("cannot %s process %lu in %s: %s", command->name, trace->process.pid,
                trace->folder.path, why.size ? out_string(&why) : error_words(error));
    }
    if (!running)
        die("cannot %s %s: none of its processes is running on this machine", command->name,
            paths[0]);
    inputs_free(&inputs);
    return has_failed ? EXIT_USAGE : EXIT_SUCCESS;
}

const struct command command_start = {
    "start", "[options] PATH...",
    "Starts recording in running processes, and prints their pids.\nPATH is a trace or a folder of "
    "traces. What is not given is as the process's\noptions have it.",
    switch_main};

const struct command command_stop = {
    "stop", "[options] PATH...",
    "Stops recording in running processes, and prints their pids.\nPATH is a trace or a folder of "
    "traces. What is not given is all: with no\noption, every subscription to a model ends too.",
    switch_main};
