/* Watches the processes under a path, and writes their figures at each interval. */
#pragma once

#include "tools/base/containers.h"
#include "tools/base/timing.h"
#include "tools/monitor/search.h"
#include "tools/monitor/watched.h"

enum monitor_format { FORMAT_JSONL, FORMAT_TOP, FORMAT_PROMETHEUS };

struct monitor {
    enum monitor_format format;
    uint64_t interval_ns;
    const char *output; /* for messages, and the file that `prometheus` replaces; or null */
    int fd;             /* where the rest goes; -1 if a file is replaced */
    int stop_fd;        /* if not -1: the monitor ends when this can be read, and only then */
    bool all_runs;
    uint64_t remote_timeout_ns;                     /* or 0 */
    bool (*accepts)(const struct process *process); /* or null for any */
    struct monitor_search search;
    struct watching watching;

    struct watched *watched; /* in order of finding */
    struct watched **last;
    struct set ids; /* of the processes that have been met */
    uint64_t gone;
    uint64_t active_ns; /* when a process was last new or running, or 0 */
    struct out out;
    uint64_t frames;
    uint64_t frame_unix_ns; /* when the last one was drawn */
};

struct flag monitor_interval_flag(const char **value);

/* Exits if the flag's value is bad. */
uint64_t monitor_interval(const char *value);

/* Opens a file for lines or frames. Exits if it cannot, or if that would destroy a trace. */
int monitor_open_output(const char *path, bool truncates);

/* Returns an exit status, or minus the signal that ended it. */
int monitor_run(struct monitor *monitor);

/* The formats. `is_last` after all processes have ended. */
void jsonl_write(struct out *out, const struct watched *watched, uint64_t unix_ns);
void top_write(struct monitor *monitor, uint64_t unix_ns, bool is_last);
int prometheus_write(struct monitor *monitor, uint64_t unix_ns);
