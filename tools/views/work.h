/* Launches by kernel, and copies, fills and maps by function and direction, over all traces. */
#pragma once

#include "tools/base/distribution.h"
#include "tools/stream/analysis.h"

struct work_group {
    const char *name;
    enum category category; /* CATEGORY_OTHER if nothing is left of it but such executions */
    enum direction direction;
    uint64_t calls;
    uint64_t replayed;   /* of those: runs inside a graph or a list, which cost the host nothing */
    uint64_t executions; /* of those: of a graph or a list whose contents count in its place */
    uint64_t host_ns;
    uint64_t bytes;
    uint64_t waiting_ns;        /* of `host_ns`, for earlier work on the device */
    uint64_t timed_bytes;       /* of those that have a device time */
    struct distribution spans;  /* their durations */
    struct distribution delays; /* from the call's start to the span's */
    const struct cause
        *waited_at; /* the largest of each sort; null if only a full queue held it up */
    const struct cause *waited_for; /* null if no span tells */
};

/* What a group has waited for, or where. */
struct cause {
    struct work_group *waiter;
    const struct work_group *work;
    const struct trace *trace; /* without `work` */
    uint64_t stack;
    uint64_t ns;
};

struct work_result {
    /* Launches first; then by device time. Without it, launches go by number, the rest by host
     * time. */
    struct set groups;
    struct set causes;
    bool has_spans;
    bool has_whole_lists;        /* one time stands for all that is in an execution */
    uint64_t unknown_executions; /* of graphs and models whose contents are not known */
    struct span_sources {
        uint64_t traced;
        uint64_t by_events;
        uint64_t kernels_by_events; /* of those; and their time */
        uint64_t kernels_by_events_ns;
    } sources;
};

extern const struct analyzer work_analyzer;
