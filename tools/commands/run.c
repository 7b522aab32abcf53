/* acceltap run */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include "buffer/clock.h"
#include "tools/cli/command.h"
#include "tools/monitor/monitor.h"
#include "tools/run/child.h"
#include "tools/run/conclude.h"
#include "tools/run/metrics.h"
#include "tools/run/setup.h"
#include "tools/run/watch.h"

/* For a command that was not found: what a shell, or another profiler, would have made of it. */
static const char *hint_for(const char *command)
{
    if (access(command, F_OK) == 0)
        return strchr(command, '/') ? "; it is there, but its interpreter or loader is not"
                                    : "; for the file in this folder, put ./ before its name";
    if (command[strcspn(command, "=/ ")] == '=')
        return "; set variables before 'acceltap run'";
    return strchr(command, ' ') ? "; give the program and its arguments as separate words" : "";
}

static pid_t metrics_writer;

static void kill_metrics_writer(int number)
{
    kill(metrics_writer, SIGKILL);
}

/* For its last line it opens each trace, which can take longer than we have. */
static void finish_metrics_in_time(struct metrics *metrics, const struct child *child)
{
    enum { ENDS_US = 4700000, LEAST_US = 200000 };
    metrics_writer = metrics->pid;
    if (metrics_writer <= 0)
        return;
    int64_t spent_us = (int64_t)(clock_monotonic_ns() - child->end_monotonic_ns) / 1000;
    int64_t left_us = GREATER(ENDS_US - spent_us, LEAST_US);
    (void)signal(SIGALRM, kill_metrics_writer);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {left_us / 1000000, left_us % 1000000}},
              NULL);
    metrics_finish(metrics);
    (void)signal(SIGALRM, SIG_IGN);
}

static int run_main(const struct command *command, int count, char **arguments)
{
    const char **values = must_have(calloc(option_count, sizeof(*values)));
    struct flag *flags = must_have(calloc(option_count + 3, sizeof(*flags)));
    size_t flag_count = 0;
    for (const struct option_row *row = option_rows; row < option_rows + option_count; row++)
        if (row->flag)
            flags[flag_count++] = (struct flag){row->flag, row->letter, row->argument, row->help,
                                                &values[row - option_rows]};
    const char *sample_interval = NULL;
    flags[flag_count++] = sampler_flag(&sample_interval);
    struct metrics metrics = {0};
    flags[flag_count++] = (struct flag){
        "metrics", 0, "FILE",
        "Writes live figures there as JSON lines, as 'acceltap monitor' does.", &metrics.path};
    flags[flag_count++] = monitor_interval_flag(&metrics.interval);
    char **words = command_parse(command, flags, flag_count, true, count, arguments);
    struct setup setup;
    struct watch watch = {&setup, .sampler = sampler_make(sample_interval)};
    metrics_prepare(&metrics);
    setup_prepare(&setup, values);
    metrics_start(&metrics, &setup);
    free(flags);
    free(values);

    struct child child = child_run(words, watch_look, &watch);
    if (child.exec_error)
        say("cannot run %s: %s%s", words[0], strerror(child.exec_error),
            child.exec_error == ENOENT ? hint_for(words[0]) : "");
    else if (setup.is_recording)
        conclude(&watch, &child, words[0]);
    finish_metrics_in_time(&metrics, &child);
    if (setup.made_base)
        rmdir(setup.base);
    child_imitate(&child);
}

const struct command command_run = {
    "run", "[options] [--] COMMAND...",
    "Runs a program under the profiler and prints its summary.\nTraces go into a new folder unless "
    "-o names one. Each option except\n--sample-interval, --metrics and --interval is also a "
    "variable: --max-size is\nACCELTAP_MAX_SIZE. The exit status is the program's.",
    run_main};
