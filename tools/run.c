/* acceltap run */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/analysis/summary.h"
#include "tools/command.h"
#include "tools/recovery.h"
#include "tools/run/child.h"
#include "tools/run/setup.h"
#include "tools/run/silence.h"

static struct ending ending_of(const struct child *child)
{
    struct ending ending = ENDING_UNKNOWN;
    if (WIFSIGNALED(child->status))
        ending.signal = (uint64_t)WTERMSIG(child->status);
    else
        ending.status = (uint64_t)WEXITSTATUS(child->status);
    return ending;
}

static void find_traces(struct inputs *inputs, const struct setup *setup)
{
    glob_t folders;
    if (glob(setup->glob, GLOB_ONLYDIR, NULL, &folders) == 0)
        for (size_t i = 0; i < folders.gl_pathc; i++)
            inputs_find_run(inputs, folders.gl_pathv[i], setup->options.run_id);
    globfree(&folders);
}

/* After exec() several traces share the command's pid, and only the last can have seen its death.
 */
static void finish_traces(const struct inputs *inputs, const struct child *child)
{
    const struct trace *last = NULL;
    for (size_t i = 0; i < inputs->count; i++) {
        const struct process *process = &inputs->traces[i].process;
        if (process->pid == (uint64_t)child->pid &&
            (!last || process->origin.monotonic_ns > last->process.origin.monotonic_ns))
            last = &inputs->traces[i];
    }
    for (size_t i = 0; i < inputs->count; i++) {
        const struct trace *trace = &inputs->traces[i];
        struct ending ending = ENDING_UNKNOWN;
        if (last && trace == last && WIFSIGNALED(child->status)) {
            ending = ending_of(child);
            ending.wall_ns = child->end_monotonic_ns - trace->process.origin.monotonic_ns;
        }
        if (trace->folder.owner == geteuid())
            trace_recover(trace, &ending, false);
    }
}

static void print_summary(struct inputs *inputs, const struct setup *setup,
                          const struct child *child, const char *command)
{
    struct ending ending = ending_of(child);
    char name[NAME_MAX + 1];
    utf8_repair(name, basename(command), strnlen(basename(command), NAME_MAX));
    struct out out;
    if (!inputs_load(inputs) || out_open(&out, STDERR_FILENO) != 0)
        return;
    int error = summary_write(&out, inputs, &(struct subject){setup->base, name, &ending});
    out_close(&out);
    if (error)
        say("cannot read the calls in %s: %s", setup->base, error_words(error));
}

static void conclude(const struct setup *setup, const struct child *child, const char *command)
{
    struct inputs inputs = {0};
    if (setup->options.level != LEVEL_OFF)
        find_traces(&inputs, setup);
    finish_traces(&inputs, child);
    if (inputs.count && setup->options.log != LOG_QUIET)
        print_summary(&inputs, setup, child, command);
    else if (setup->options.log != LOG_QUIET)
        say("nothing was recorded: %s",
            setup->options.level == LEVEL_OFF ? "the level is off" : silence_cause(command));
    inputs_free(&inputs);
}

static int run_main(const struct command *command, int count, char **arguments)
{
    const char **values = must_have(calloc(option_count, sizeof(*values)));
    struct flag *flags = must_have(calloc(option_count, sizeof(*flags)));
    for (size_t i = 0; i < option_count; i++) {
        const struct option_row *row = &option_rows[i];
        flags[i] = (struct flag){row->flag, row->letter, row->argument, row->help, &values[i]};
    }
    char **words = command_parse(command, flags, option_count, true, count, arguments);
    struct setup setup;
    setup_prepare(&setup, values);
    free(flags);
    free(values);

    struct child child = child_run(words);
    if (child.exec_error)
        say("cannot run %s: %s", words[0], strerror(child.exec_error));
    else if (setup.is_recording)
        conclude(&setup, &child, words[0]);
    if (setup.made_base)
        rmdir(setup.base);
    child_imitate(&child);
}

const struct command command_run = {
    "run", "[options] [--] COMMAND...",
    "Runs a program under the profiler and prints its summary.\nTraces go into a new folder unless "
    "-o names one. Each option is also a variable:\n--max-size is ACCELTAP_MAX_SIZE. The exit "
    "status "
    "is the program's.",
    run_main};
