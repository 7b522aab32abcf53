/* Where a command's result goes: standard output, or a file that appears only when it is whole. */
#pragma once

#include "dump/base/out.h"

struct destination {
    struct out out;
    const char *path; /* null for standard output */
};

/* Both exit on failure. One destination is open at a time. */
void destination_open(struct destination *destination, const char *path);

/* After a `read_error` in the traces at `source`, the unfinished file is removed instead. */
void destination_close(struct destination *destination, const char *source, int read_error);

/* For a command that writes by itself. This exits if writing to `path` would destroy a trace. */
void destination_spare_trace(const char *path);

/* Has `handler` called at the first SIGHUP, SIGINT or SIGTERM, unless that is ignored. */
void destination_catch_signals(void (*handler)(int number));
