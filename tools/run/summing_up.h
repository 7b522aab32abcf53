/* The summary that `run` prints: ever fuller ones are made, and the last that is ready counts. */
#pragma once

#include "tools/run/watch.h"

struct summing_up {
    struct watch *watch;
    const struct child *child;
    const char *command;
    struct summaries *summaries;
    pid_t worker;
};

/* Set the first three. */
void summing_up_start(struct summing_up *summing_up);
void summing_up_print(struct summing_up *summing_up, uint64_t deadline_ns);
