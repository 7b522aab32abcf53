/*
 * kill_at_system_call N PROGRAM...: kills the program as its main thread enters system call N.
 * If it ends before that, prints how many it made.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_TRACE = 77 };

int main(int count, char **arguments)
{
    long fatal = atol(arguments[1]), stops = 0;
    pid_t child = fork();
    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
            execv(arguments[2], arguments + 2);
        _exit(CANNOT_TRACE);
    }
    int status = 0;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        /* The first stop is the exec; then each call stops once going in and once coming out. */
        if (++stops == 2 * fatal)
            kill(child, SIGKILL);
        else
            ptrace(PTRACE_SYSCALL, child, NULL, NULL);
    }
    if (WIFSIGNALED(status))
        return 128 + WTERMSIG(status);
    printf("%ld\n", stops / 2);
    return WEXITSTATUS(status);
}
