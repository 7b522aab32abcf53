/* Starts and ends the monitor of one run. */
#include "tools/run/metrics.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "preload/options/output_pattern.h"
#include "tools/monitor/monitor.h"
#include "tools/monitor/pids.h"

static struct {
    const char *id;
    bool is_one_rank;
    uint64_t start_unix_ns;
    pid_t pid;
} run;

/* Under a launcher every rank has a monitor, and they share the run, the folder and the file. */
static bool is_ours(const struct process *process)
{
    if (strcmp(process->run, run.id) != 0)
        return false;
    if (!process_is_on_this_host(process))
        return !run.is_one_rank;
    return process->origin.unix_ns >= run.start_unix_ns &&
           (!run.is_one_rank || process->starter == (uint64_t)run.pid);
}

/* Descriptors 0 to 2 may be closed, and neither of ours may take their place. */
static int raised(int fd)
{
    int high = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return high;
}

void metrics_prepare(struct metrics *metrics)
{
    if (metrics->path && !*metrics->path)
        metrics->path = NULL;
    if (metrics->interval && !metrics->path)
        die("--interval needs --metrics");
    metrics->interval_ns = monitor_interval(metrics->interval);
    run.is_one_rank = launcher_job(environ).id[0];
    if (metrics->path)
        metrics->fd =
            raised(strcmp(metrics->path, "-") == 0 ? dup(STDOUT_FILENO)
                                                   : monitor_open_output(metrics->path, false));
}

static _Noreturn void be_monitor(const struct metrics *metrics, const struct setup *setup,
                                 int socket)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != run.pid)
        _exit(0);
    prctl(PR_SET_NAME, "metrics-writer");
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    /* A variable may hold slashes, which no `*` matches. */
    OUT_STRING(own, PATH_MAX);
    output_pattern_expand(&own, setup->options.output, environ);
    struct monitor monitor = {
        FORMAT_JSONL,
        metrics->interval_ns,
        metrics->path,
        metrics->fd,
        socket,
        .all_runs = true,
        .accepts = is_ours,
        .search = {strchr(setup->options.output, '{') ? out_string(&own) : NULL, setup->glob,
                   .is_quiet = true},
        .watching = {.is_quiet = true},
    };
    _exit(monitor_run(&monitor));
}

void metrics_start(struct metrics *metrics, const struct setup *setup)
{
    if (!metrics->path)
        return;
    /* Only now is it sure that the command will run. A pipe or a device refuses this. */
    if (!run.is_one_rank && strcmp(metrics->path, "-") != 0 && ftruncate(metrics->fd, 0) < 0 &&
        errno != EINVAL)
        die("cannot write %s: %s", metrics->path, error_words(-errno));
    run.id = setup->options.run_id;
    run.pid = getpid();
    run.start_unix_ns = clock_unix_ns();
    int sockets[2];
    sigset_t all;
    sigset_t former;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &former);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0 ||
        (metrics->pid = fork()) < 0)
        die("cannot start to write %s: %s", metrics->path, error_words(-errno));
    if (metrics->pid == 0)
        be_monitor(metrics, setup, raised(sockets[1]));
    sigprocmask(SIG_SETMASK, &former, NULL);
    close(metrics->fd);
    close(sockets[1]);
    metrics->socket = raised(sockets[0]);
}

void metrics_finish(struct metrics *metrics)
{
    int status = 0;
    if (metrics->pid <= 0)
        return;
    send(metrics->socket, "", 1, MSG_NOSIGNAL);
    if (waitpid(metrics->pid, &status, 0) > 0 && WIFSIGNALED(status))
        say("the last lines of %s are missing: their writer ended with signal %d", metrics->path,
            WTERMSIG(status));
    close(metrics->socket);
}
