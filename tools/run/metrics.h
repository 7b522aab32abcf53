/*
 * acceltap run --metrics. The monitor is a process of its own, so a file that stalls cannot keep
 * signals from the command.
 */
#pragma once

#include <sys/types.h>

#include "tools/run/setup.h"

struct metrics {
    const char *path; /* or null */
    const char *interval;
    uint64_t interval_ns;
    int fd;
    pid_t pid;
    int socket;
};

/* Both exit on failure: the first checks the flags and opens the file. */
void metrics_prepare(struct metrics *metrics);
void metrics_start(struct metrics *metrics, const struct setup *setup);

/* Waits for the last lines. Call it when the traces are finished. */
void metrics_finish(struct metrics *metrics);
