/* Prints the run's summary, or why there is none. */
#include "tools/run/summing_up.h"

#include <stdlib.h>
#include <unistd.h>

#include "dump/base/draft.h"
#include "dump/base/shell.h"
#include "dump/read/tail.h"
#include "dump/results/results.h"
#include "tools/base/messages.h"
#include "tools/base/progress.h"
#include "tools/input/paused.h"
#include "tools/ranks/ranks.h"
#include "tools/run/silence.h"
#include "tools/run/worker.h"
#include "tools/summary/summary.h"

/* Rank 0 holds up its job while it waits, and a rank without a trace is waited for in vain. */
#define RANKS_PATIENCE_NS 3000000000U
#define RANKS_PAUSE_US 20000

/* The worker fills one text while the other is whole, and then counts it. */
struct summaries {
    _Atomic size_t count;
    char texts[2][64 * KIB];
};

static void say_what_to_run(const struct setup *setup, const char *cause)
{
    OUT_STRING(path, MESSAGE_SIZE);
    shell_write_path(&path, setup->base);
    say("%s; for the %ssummary, run: acceltap report %s", cause, *setup->job.id ? "job's " : "",
        out_string(&path));
}

static void add_summary(const struct summing_up *summing_up, const struct inputs *inputs,
                        bool is_from_totals)
{
    const struct setup *setup = summing_up->watch->setup;
    const struct child *child = summing_up->child;
    const char *command = basename(summing_up->command);
    char name[NAME_MAX + 1];
    utf8_repair(name, command, strnlen(command, NAME_MAX));
    struct ending ending = child_ending(child);
    struct subject subject = {setup->base,
                              name,
                              *setup->job.id ? NULL : &ending,
                              child->start_unix_ns,
                              child->end_monotonic_ns - child->start_monotonic_ns,
                              is_from_totals};
    struct summaries *summaries = summing_up->summaries;
    struct out out = {.data = summaries->texts[summaries->count % 2],
                      .capacity = sizeof(summaries->texts[0]) - 1,
                      .fd = -1,
                      .is_terminal = isatty(STDERR_FILENO)};
    /* The program's last line may be unfinished, as after ^C. */
    out_text(&out, out.is_terminal ? "\n" : "");
    int error = summary_write(&out, inputs, &subject);
    out_string(&out);
    summaries->count += !error;
    if (error)
        say("cannot read the calls in %s: %s", setup->base, error_words(error));
}

/* Says nothing of what is wrong: that is left to inputs_load(). */
static void add_summary_of_tails(const struct summing_up *summing_up, const struct inputs *peeked)
{
    struct inputs inputs = {must_have(calloc(peeked->count, sizeof(struct trace))),
                            .has_searched = true};
    int error = 0;
    traces_sort_by_start(peeked->traces, peeked->count);
    for (size_t i = 0; i < peeked->count && !error; i++) {
        if (i && peeked->traces[i].process.id == peeked->traces[i - 1].process.id)
            continue; /* its folder was copied */
        struct trace *trace = &inputs.traces[inputs.count++];
        OUT_STRING(why, 2);
        *trace = peeked->traces[i];
        error = trace_load_totals(trace, &why);
        if (!error)
            trace_compact(trace);
    }
    if (!error) {
        paused_set_aside(&inputs);
        add_summary(summing_up, &inputs, true);
    }
    inputs_free(&inputs);
}

static void add_summaries(const struct summing_up *summing_up, struct inputs *inputs)
{
    if (inputs->count)
        add_summary_of_tails(summing_up, inputs);
    if (!inputs_load(inputs))
        return;
    if (!inputs->count || (trace_stayed_paused(inputs->traces) && inputs->traces->ending.clean)) {
        OUT_STRING(cause, MESSAGE_SIZE);
        silence_explain(&cause, &summing_up->watch->setup->options, summing_up->command);
        say("nothing was recorded: %s", out_string(&cause));
    }
    if (!inputs->count)
        return;
    add_summary(summing_up, inputs, true); /* this one also knows whether rows were dropped */
    add_summary(summing_up, inputs, false);
}

static size_t count_unfinished(const struct inputs *inputs)
{
    size_t count = 0;
    for (size_t i = 0; i < inputs->count; i++)
        count += !draft_is_final(&inputs->traces[i].folder, TOTALS_FILE);
    return count;
}

/* Returns the number of processes that have not finished. */
static size_t await_ranks(struct inputs *job, const struct summing_up *summing_up)
{
    const struct setup *setup = summing_up->watch->setup;
    uint64_t end_ns = summing_up->child->end_monotonic_ns + RANKS_PATIENCE_NS;
    for (;; usleep(RANKS_PAUSE_US)) {
        watch_find(job, setup, "");
        watch_forget_deleted(job);
        inputs_keep_newest_run(job, 0);
        /* An earlier job may have had the same id. */
        if (!summing_up->watch->inputs.count && job->count &&
            job->traces[job->count - 1].process.origin.unix_ns + RANKS_PATIENCE_NS <
                setup->start_unix_ns)
            job->count = 0;
        size_t unfinished = count_unfinished(job);
        if ((!unfinished && job->count && ranks_are_all_there(job, setup->job.ranks)) ||
            clock_monotonic_ns() > end_ns)
            return unfinished;
    }
}

static void sum_up_job(const struct summing_up *summing_up)
{
    const struct setup *setup = summing_up->watch->setup;
    struct inputs job = {0};
    size_t unfinished = setup->options.level == LEVEL_OFF ? 0 : await_ranks(&job, summing_up);
    OUT_STRING(cause, 128);
    out_format(&cause, "%zu other process%s not finished yet", unfinished,
               unfinished == 1 ? " has" : "es have");
    if (unfinished)
        say_what_to_run(setup, out_string(&cause));
    else
        add_summaries(summing_up, &job);
    inputs_free(&job);
}

static void sum_up(void *context)
{
    const struct summing_up *summing_up = context;
    progress_disable();
    if (*summing_up->watch->setup->job.id)
        sum_up_job(summing_up);
    else
        add_summaries(summing_up, &summing_up->watch->inputs);
}

void summing_up_start(struct summing_up *summing_up)
{
    summing_up->summaries = workers_share(sizeof(struct summaries));
    summing_up->worker = worker_start(sum_up, summing_up);
}

void summing_up_print(struct summing_up *summing_up, uint64_t deadline_ns)
{
    bool has_ended = worker_await(summing_up->worker, deadline_ns);
    size_t count = summing_up->summaries->count;
    const char *text = summing_up->summaries->texts[(count + 1) % 2];
    if (count)
        file_write(STDERR_FILENO, text, strlen(text));
    else if (!has_ended)
        say_what_to_run(summing_up->watch->setup, "stopped before the traces were read");
}
