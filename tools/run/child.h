/* Runs the user's command so that it cannot tell that something stands between it and the shell. */
#pragma once

#include <sys/types.h>

#include "dump/format/format.h"

struct child {
    pid_t pid;
    int exec_error; /* an errno, if the command could not be started */
    int status;     /* as from waitpid() */
    uint64_t start_unix_ns;
    uint64_t start_monotonic_ns;
    uint64_t end_monotonic_ns;
};

/*
 * Returns when the command has ended. Meanwhile it passes on the signals that are sent to us alone,
 * and calls `look` now and then, for about a hundredth of the time at most.
 */
struct child child_run(char **command, void (*look)(void *context), void *context);

struct ending child_ending(const struct child *child);

/* Ends this process in the same way: with its status, or by its signal. */
_Noreturn void child_imitate(const struct child *child);
