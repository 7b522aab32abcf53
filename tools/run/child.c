/* Starts the command, passes signals on, and waits. */
#include "tools/run/child.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "buffer/clock.h"
#include "tools/base/messages.h"
#include "tools/base/timing.h"

/* How long a signal to the whole group may take to reach the witness after it has reached us. */
#define WITNESS_PATIENCE_NS 20000000

#define LOOK_INTERVAL_NS 100000000
#define FIRST_LOOK_NS 5000000
#define EAGER_NS 1000000000

/*
 * A signal from the terminal or a scheduler reaches the command by itself, and passing it on would
 * deliver it twice. Nothing in a signal says how it was addressed, so an idle process in our group
 * tells us whether it got the same one.
 */
struct witness {
    pid_t pid;
    int socket;
};

static _Noreturn void be_witness(int socket, char **command)
{
    /* Out of the way of `pkill acceltap`, which must not look like a signal to the group. */
    prctl(PR_SET_NAME, "signal-witness");
    while (command[1])
        command++;
    memset(program_invocation_name, 0, (size_t)(strchr(*command, '\0') - program_invocation_name));
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fd != socket)
            close(fd);
    for (unsigned char number = 0; read(socket, &number, 1) == 1;) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, number);
        bool has_it =
            sigtimedwait(&wanted, NULL, &(struct timespec){.tv_nsec = WITNESS_PATIENCE_NS}) > 0;
        send(socket, &has_it, 1, MSG_NOSIGNAL);
    }
    _exit(0);
}

static struct witness witness_start(char **command)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0)
        return (struct witness){-1, -1};
    pid_t pid = fork();
    if (pid == 0) {
        close(sockets[0]);
        be_witness(sockets[1], command);
    }
    close(sockets[1]);
    return (struct witness){pid, sockets[0]};
}

static bool witness_got(const struct witness *witness, int number)
{
    bool has_it = false;
    return send(witness->socket, &(unsigned char){(unsigned char)number}, 1, MSG_NOSIGNAL) == 1 &&
           read(witness->socket, &has_it, 1) == 1 && has_it;
}

static void witness_stop(const struct witness *witness)
{
    close(witness->socket);
    if (witness->pid > 0)
        waitpid(witness->pid, NULL, 0);
}

/* What the command must inherit as we found it. */
struct inheritance {
    sigset_t mask;
    struct sigaction on_child;
};

/* The command waits for the witness, or an early signal to the group would reach it twice. */
static struct witness start(struct child *child, char **command,
                            const struct inheritance *inheritance)
{
    int report[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, report) < 0 || (child->pid = fork()) < 0)
        die("cannot start %s: %s", command[0], strerror(errno));
    if (child->pid == 0) {
        /* The one signal that we cannot pass on by hand. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(report[0]);
        if (read(report[1], &(char){0}, 1) != 1)
            _exit(126);
        sigaction(SIGCHLD, &inheritance->on_child, NULL);
        sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
        execvp(command[0], command);
        int error = errno;
        bool is_told = write(report[1], &error, sizeof(error)) > 0;
        _exit(is_told && error != ENOENT && error != ENOTDIR ? 126 : 127);
    }
    close(report[1]);
    struct witness witness = witness_start(command);
    child->start_unix_ns = clock_unix_ns();
    child->start_monotonic_ns = clock_monotonic_ns();
    send(report[0], "", 1, MSG_NOSIGNAL);
    if (read(report[0], &child->exec_error, sizeof(child->exec_error)) <= 0)
        child->exec_error = 0;
    close(report[0]);
    return witness;
}

/* Looking takes a hundredth of the time, and more at first so that a short run is sampled too. */
static uint64_t pause_after_look(uint64_t age_ns, uint64_t cost_ns)
{
    if (age_ns < EAGER_NS)
        return GREATER(LESSER(age_ns / 2, LOOK_INTERVAL_NS), 4 * cost_ns);
    return LESSER(LOOK_INTERVAL_NS + 100 * cost_ns, EAGER_NS); /* see checkpoint_refresh() */
}

struct child child_run(char **command, void (*look)(void *context), void *context)
{
    sigset_t handled;
    sigfillset(&handled);
    static const int job_control[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};
    for (size_t i = 0; i < COUNT_OF(job_control); i++)
        sigdelset(&handled, job_control[i]);
    struct inheritance inheritance;
    sigprocmask(SIG_BLOCK, &handled, &inheritance.mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inheritance.on_child);

    struct child child = {0};
    struct witness witness = start(&child, command, &inheritance);
    uint64_t pause_ns = FIRST_LOOK_NS;
    while (waitpid(child.pid, &child.status, WNOHANG) == 0) {
        siginfo_t info;
        struct timespec pause = timespec_from_ns(pause_ns);
        int number = sigtimedwait(&handled, &info, &pause);
        if (number < 0) {
            uint64_t start_ns = clock_monotonic_ns();
            look(context);
            pause_ns = pause_after_look(start_ns - child.start_monotonic_ns,
                                        clock_monotonic_ns() - start_ns);
        }
        if (number < 0 || number == SIGCHLD)
            continue;
        bool has_reached_it = witness_got(&witness, number) && getpgid(child.pid) == getpgrp();
        if (!has_reached_it && !(info.si_code <= 0 && info.si_pid == child.pid))
            kill(child.pid, number);
    }
    child.end_monotonic_ns = clock_monotonic_ns();
    witness_stop(&witness);

    /* What was meant for the command must not stop us from finishing its trace. */
    while (sigtimedwait(&handled, NULL, &(struct timespec){0}) > 0)
        continue;
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    sigprocmask(SIG_SETMASK, &inheritance.mask, NULL);
    return child;
}

struct ending child_ending(const struct child *child)
{
    struct ending ending = ENDING_UNKNOWN;
    if (WIFSIGNALED(child->status))
        ending.signal = (uint64_t)WTERMSIG(child->status);
    else
        ending.status = (uint64_t)WEXITSTATUS(child->status);
    return ending;
}

void child_imitate(const struct child *child)
{
    if (WIFEXITED(child->status))
        exit(WEXITSTATUS(child->status));
    int number = WTERMSIG(child->status);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, number);
    prctl(PR_SET_DUMPABLE, 0); /* our core file would replace the command's */
    (void)signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    (void)raise(number);
    exit(128 + number);
}
