/* The loop: find, look, write, wait. */
#include "tools/monitor/monitor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/base/units.h"
#include "tools/cli/destination.h"
#include "tools/monitor/roster.h"

#define LEAST_INTERVAL_NS 1000000

/* However long the interval, new and ended processes are noticed this soon. */
#define LOOK_NS 1000000000U

/* After the last process, how long the next of a script has to make its first call. */
#define LINGER_NS 1000000000U

struct flag monitor_interval_flag(const char **value)
{
    return (struct flag){
        "interval", 0, "TIME",
        "How often the live figures are written, such as 100ms. The default is 1s.", value};
}

uint64_t monitor_interval(const char *value)
{
    uint64_t interval_ns = command_duration("interval", value, SECOND_NS);
    if (interval_ns < LEAST_INTERVAL_NS)
        die("--interval cannot be '%.60s': it accepts a time from 1ms, such as 250ms or 2s", value);
    return LESSER(interval_ns, INT64_MAX / 2);
}

int monitor_open_output(const char *path, bool truncates)
{
    destination_spare_trace(path);
    int fd =
        open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (truncates ? O_TRUNC : 0), 0666);
    if (fd < 0)
        die("cannot write %s: %s", path, error_words(-errno));
    return fd;
}

static void look_at_all(struct monitor *monitor)
{
    uint64_t start_ns = clock_monotonic_ns();
    for (struct watched *watched = monitor->watched; watched; watched = watched->next) {
        watched_look(watched, &monitor->watching);
        if (watched->has_run && watched->state != STATE_ENDED)
            monitor->active_ns = clock_monotonic_ns();
    }
    struct watching *watching = &monitor->watching;
    watching->gives_up =
        monitor->remote_timeout_ns && watching->heard_ns &&
        start_ns - LESSER(start_ns, watching->heard_ns) > monitor->remote_timeout_ns;
}

/* Returns whether all processes have ended. */
static bool look(struct monitor *monitor, bool is_final)
{
    struct monitor_search *search = &monitor->search;
    search_pass(search, is_final);
    look_at_all(monitor);
    bool lingers = !search->is_one_trace && monitor->active_ns &&
                   clock_monotonic_ns() - monitor->active_ns < LINGER_NS;
    if (monitor->stop_fd >= 0 || lingers || !(set_count(&monitor->ids) || search->unreadable) ||
        !roster_has_left(monitor))
        return false;
    search_pass(search, true);
    look_at_all(monitor);
    return !search->is_pending && roster_has_left(monitor);
}

static int publish(struct monitor *monitor, bool is_last)
{
    struct board *board = &monitor->watching.board;
    uint64_t unix_ns = clock_unix_ns();
    board_begin_instant(board);
    board->processes[STATE_ENDED] = monitor->gone;
    for (struct watched *watched = monitor->watched; watched; watched = watched->next) {
        ledger_settle(&watched->ledger);
        if (monitor->format == FORMAT_JSONL)
            jsonl_write(&monitor->out, watched, unix_ns);
        else
            watched_show(watched, board);
    }
    if (monitor->format == FORMAT_TOP)
        top_write(monitor, unix_ns, is_last);
    int error = monitor->format == FORMAT_PROMETHEUS ? prometheus_write(monitor, unix_ns) : 0;
    monitor->frames++;
    roster_drop_left(monitor);
    out_flush(&monitor->out);
    return error ? error : monitor->out.error;
}

static volatile sig_atomic_t caught_signal;

/* A second signal ends a monitor that is stuck on its output. */
static void note_signal(int number)
{
    caught_signal = number;
}

/* -EPIPE as soon as nobody reads the output, even while there is nothing to write. */
static int wait_until(struct monitor *monitor, uint64_t due_ns)
{
    struct pollfd events[] = {{monitor->stop_fd, POLLIN, 0}, {monitor->fd, 0, 0}};
    uint64_t now_ns = clock_monotonic_ns();
    uint64_t pause_ns = caught_signal ? 0 : LESSER(due_ns - LESSER(due_ns, now_ns), LOOK_NS);
    struct timespec pause = timespec_from_ns(pause_ns);
    ppoll(events, COUNT_OF(events), &pause, NULL);
    monitor->watching.is_over |= events[0].revents != 0;
    return events[1].revents ? -EPIPE : 0;
}

static int watch(struct monitor *monitor)
{
    int error = 0;
    for (uint64_t due_ns = clock_monotonic_ns(); !error;
         error = error ? error : wait_until(monitor, due_ns)) {
        bool is_final = caught_signal || monitor->watching.is_over;
        bool has_ended = look(monitor, is_final);
        if (is_final || has_ended)
            return publish(monitor, has_ended);
        uint64_t now_ns = clock_monotonic_ns();
        if (now_ns < due_ns)
            continue;
        error = publish(monitor, false);
        due_ns += ((now_ns - due_ns) / monitor->interval_ns + 1) * monitor->interval_ns;
    }
    return error;
}

/* A job that was started together with us may not have joined the folder's ended runs yet. */
static void await_first_process(struct monitor *monitor)
{
    struct monitor_search *search = &monitor->search;
    uint64_t end_ns = clock_monotonic_ns() + LINGER_NS;
    struct watched **unchecked = &monitor->watched;
    while (monitor->stop_fd < 0 && monitor->watched && !search->is_one_trace && !caught_signal) {
        for (; *unchecked; unchecked = &(*unchecked)->next)
            if (watched_runs_here(*unchecked))
                return;
        if (clock_monotonic_ns() >= end_ns)
            return;
        usleep(LINGER_NS / 1000 / 10);
        search_pass(search, true);
    }
}

int monitor_run(struct monitor *monitor)
{
    struct watching *watching = &monitor->watching;
    struct monitor_search *search = &monitor->search;
    roster_begin(monitor);
    watching->board.has_functions = monitor->format != FORMAT_JSONL;
    must(out_open(&monitor->out, monitor->fd));
    destination_catch_signals(note_signal);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    search_pass(search, true);
    monitor->active_ns = 0;
    await_first_process(monitor);
    if (!monitor->all_runs)
        roster_drop_old_runs(monitor);
    if (monitor->stop_fd < 0 && !set_count(&monitor->ids) && !search->unreadable &&
        !search->is_pending)
        say("waiting for a trace in %s", search->path);

    int error = watch(monitor);
    if (monitor->stop_fd < 0 && set_count(&monitor->ids) && !monitor->active_ns)
        say("no process in %s was running: the figures are of a run that has ended", search->path);
    if (watching->given_up)
        say("gave up on %lu process%s on other nodes after %s of silence; --remote-timeout sets "
            "that time",
            watching->given_up, watching->given_up == 1 ? "" : "es",
            readable_time(monitor->remote_timeout_ns).text);
    sampler_stop(&watching->sampler, !watching->is_quiet);
    if (error && error != -EPIPE)
        say("cannot write %s: %s", monitor->output ? monitor->output : "standard output",
            error_words(error));
    out_close(&monitor->out);
    roster_free(monitor);
    search_free(search);
    board_free(&watching->board);
    snapshot_free(&watching->snapshot);
    spills_scratch_free(&watching->scratch);
    bool has_failed = (error && error != -EPIPE) || watching->unreadable || search->unreadable;
    return caught_signal ? -caught_signal : has_failed ? EXIT_USAGE : EXIT_SUCCESS;
}
