/* Shares the few seconds after the command's end among the traces, their files and the summary. */
#include "tools/run/conclude.h"

#include "dump/base/shell.h"
#include "dump/results/results.h"
#include "tools/base/messages.h"
#include "tools/base/units.h"
#include "tools/run/summing_up.h"
#include "tools/run/worker.h"
#include "tools/symbols/stored_lines.h"

/* Since the command's end. A scheduler that has ended it will soon kill us. */
#define SEALING_ENDS_NS 3000000000U
#define RECORDS_END_NS 3600000000U /* and the rest is for each trace's profile.json */
#define ALL_ENDS_NS 4000000000U

struct finishing {
    struct watch *watch;
    const struct child *child;
    enum recovery *outcomes; /* for each trace; shared with the workers */
};

static void seal_traces(void *context)
{
    const struct finishing *finishing = context;
    watch_seal(finishing->watch, finishing->child, finishing->outcomes);
}

static void write_files(void *context)
{
    const struct finishing *finishing = context;
    const struct watch *watch = finishing->watch;
    for (size_t i = 0; i < watch->inputs.count; i++)
        if (finishing->outcomes[i] == RECOVERY_FILES_DUE)
            finishing->outcomes[i] = recovery_write(
                &watch->inputs.traces[i], finishing->child->end_monotonic_ns + RECORDS_END_NS,
                watch->setup->options.log == LOG_QUIET);
}

static void store_lines(void *inputs)
{
    for (size_t i = 0; i < ((const struct inputs *)inputs)->count; i++)
        stored_lines_write(&((const struct inputs *)inputs)->traces[i]);
}

static void complete_stacks(void *inputs)
{
    for (size_t i = 0; i < ((const struct inputs *)inputs)->count; i++)
        stored_lines_complete_csv(&((const struct inputs *)inputs)->traces[i]);
}

/* stacks.csv gets its lines when both it and they have been written. */
static void finish_lines(struct watch *watch, pid_t storer, uint64_t deadline_ns)
{
    if (worker_await(storer, deadline_ns) && clock_monotonic_ns() < deadline_ns &&
        worker_await(worker_start(complete_stacks, &watch->inputs), deadline_ns))
        return;
    OUT_STRING(path, MESSAGE_SIZE);
    shell_write_path(&path, watch->setup->base);
    say("stopped before the lines of source were stored; before you rebuild, run: acceltap recover "
        "%s",
        out_string(&path));
}

static void say_what_is_left(const struct finishing *finishing)
{
    const struct inputs *inputs = &finishing->watch->inputs;
    const char *folder = NULL;
    size_t count = 0;
    for (size_t i = 0; i < inputs->count; i++)
        if (finishing->outcomes[i] == RECOVERY_SEAL_DUE ||
            finishing->outcomes[i] == RECOVERY_FILES_DUE)
            folder = count++ ? finishing->watch->setup->base : inputs->traces[i].folder.path;
    if (!folder)
        return;
    OUT_STRING(path, MESSAGE_SIZE);
    shell_write_path(&path, folder);
    say("stopped before all files of %s trace%s were written; for the rest, run: acceltap recover "
        "%s",
        readable_count(count).text, plural(count), out_string(&path));
}

static bool forces_files(const struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->traces[i].process.csv == CSV_ON)
            return true;
    return false;
}

static bool speaks(const struct setup *setup, const struct child *child)
{
    uint64_t signal = child_ending(child).signal;
    if (setup->options.log == LOG_QUIET || setup->job.rank != 0)
        return false;
    if (!*setup->job.id || signal == NOT_KNOWN)
        return true;
    /* A launcher that is ending its job may kill us next. */
    OUT_STRING(path, MESSAGE_SIZE);
    shell_write_path(&path, setup->base);
    say("rank 0 was killed by signal %lu; for the job's summary, run: acceltap report %s", signal,
        out_string(&path));
    return false;
}

void conclude(struct watch *watch, const struct child *child, const char *command)
{
    struct inputs *inputs = &watch->inputs;
    struct summing_up summing_up = {watch, child, .command = command};
    bool has_summary = speaks(watch->setup, child);
    workers_begin();
    watch_stop(watch);
    struct finishing finishing = {watch, child,
                                  workers_share((inputs->count + 1) * sizeof(enum recovery))};
    uint64_t end_ns = child->end_monotonic_ns;
    bool is_forced = forces_files(inputs);
    worker_await(worker_start(seal_traces, &finishing),
                 is_forced ? NO_DEADLINE : end_ns + SEALING_ENDS_NS);
    for (size_t i = 0; i < inputs->count; i++)
        inputs->traces[i].ending = ENDING_UNKNOWN;

    pid_t writer = worker_start(write_files, &finishing);
    bool has_lines = inputs->count && watch->setup->options.level == LEVEL_STACKS;
    pid_t storer = has_lines ? worker_start(store_lines, inputs) : 0;
    if (has_summary)
        summing_up_start(&summing_up);
    worker_await(writer, is_forced ? NO_DEADLINE : end_ns + ALL_ENDS_NS);
    say_what_is_left(&finishing);
    if (has_lines)
        finish_lines(watch, storer, is_forced ? NO_DEADLINE : end_ns + ALL_ENDS_NS);
    if (has_summary)
        summing_up_print(&summing_up, end_ns + ALL_ENDS_NS);
    inputs_free(inputs);
    workers_end();
}
