/* Finishes the run's traces, and prints their summary or why there is none. */
#include "tools/run/conclude.h"

#include <unistd.h>

#include "dump/results.h"
#include "tools/analysis/ranks.h"
#include "tools/analysis/summary.h"
#include "tools/command.h"
#include "tools/run/silence.h"

/* Rank 0 holds up its job while it waits, and a rank without a trace is waited for in vain. */
#define RANKS_PATIENCE_NS 3000000000U
#define RANKS_PAUSE_US 20000

#define WHAT_TO_RUN "for the job's summary, run: acceltap report %s"

/* `ending` is null to go by the traces. */
static void print_summary(struct inputs *inputs, const struct setup *setup,
                          const struct ending *ending, const char *command)
{
    char name[NAME_MAX + 1];
    utf8_repair(name, basename(command), strnlen(basename(command), NAME_MAX));
    struct out out;
    if (!inputs->count) {
        OUT_STRING(cause, MESSAGE_SIZE);
        silence_explain(&cause, &setup->options, command);
        say("nothing was recorded: %s", out_string(&cause));
        return;
    }
    if (!inputs_load(inputs) || out_open(&out, STDERR_FILENO) != 0)
        return;
    /* The program's last line may be unfinished, as after ^C. */
    out_text(&out, isatty(STDERR_FILENO) ? "\n" : "");
    int error = summary_write(&out, inputs, &(struct subject){setup->base, name, ending});
    out_close(&out);
    if (error)
        say("cannot read the calls in %s: %s", setup->base, error_words(error));
}

static size_t count_unfinished(const struct inputs *inputs)
{
    size_t count = 0;
    for (const struct trace *trace = inputs->traces; trace < inputs->traces + inputs->count;
         trace++)
        count += folder_file_size(&trace->folder, TOTALS_FILE) < 0;
    return count;
}

/* Returns the number of processes that have not finished. */
static size_t await_ranks(struct inputs *job, const struct setup *setup, bool has_own_trace)
{
    uint64_t end_ns = clock_monotonic_ns() + RANKS_PATIENCE_NS;
    for (;; usleep(RANKS_PAUSE_US)) {
        watch_find(job, setup, "");
        watch_forget_deleted(job);
        inputs_keep_newest_run(job, 0);
        /* An earlier job may have had the same id. */
        if (!has_own_trace && job->count &&
            job->traces[job->count - 1].process.origin.unix_ns + RANKS_PATIENCE_NS <
                setup->start_unix_ns)
            job->count = 0;
        size_t unfinished = count_unfinished(job);
        if ((!unfinished && job->count && ranks_are_all_there(job, setup->job.ranks)) ||
            clock_monotonic_ns() > end_ns)
            return unfinished;
    }
}

static void speak_for_job(const struct setup *setup, bool has_own_trace, const char *command)
{
    struct inputs job = {0};
    size_t unfinished =
        setup->options.level == LEVEL_OFF ? 0 : await_ranks(&job, setup, has_own_trace);
    if (unfinished)
        say("%zu other process%s not finished yet; " WHAT_TO_RUN, unfinished,
            unfinished == 1 ? " has" : "es have", setup->base);
    else
        print_summary(&job, setup, NULL, command);
    inputs_free(&job);
}

void conclude(struct watch *watch, const struct child *child, const char *command)
{
    const struct setup *setup = watch->setup;
    struct ending ending = child_ending(child);
    bool speaks = setup->options.log != LOG_QUIET && setup->job.rank == 0;
    /* A launcher that is ending its job may kill us next. */
    if (speaks && *setup->job.id && ending.signal != NOT_KNOWN) {
        say("rank 0 was killed by signal %lu; " WHAT_TO_RUN, ending.signal, setup->base);
        speaks = false;
    }
    watch_finish(watch, child);
    if (speaks && *setup->job.id)
        speak_for_job(setup, watch->inputs.count, command);
    else if (speaks)
        print_summary(&watch->inputs, setup, &ending, command);
    inputs_free(&watch->inputs);
}
