/*
 * Samples the devices of running processes into their traces. The work is done in a process of its
 * own, since a vendor's library may be slow, hang or crash: no function here waits for it long.
 */
#pragma once

#include "tools/cli/command.h"
#include "tools/sample/samples.h"

struct sampler {
    uint64_t interval_ns; /* 0 for no sampling */
    bool is_thrifty;      /* the interval stretches where reading is costly */
    pid_t pid;            /* 0 until the first trace, and -1 if it could not start */
    int socket;
    _Atomic uint64_t *busy_since_ns; /* shared with that process; 0 while it rests */
};

/* --sample-interval, and the sampler that its value asks for. Exits if the value is bad. */
struct flag sampler_flag(const char **value);
struct sampler sampler_make(const char *value);

/* Give each running trace once. False means that the sampler is busy: try again later. */
bool sampler_follow(struct sampler *sampler, const struct trace *trace);

/* Says so, if `aloud`, where sampling has ended early. */
void sampler_stop(struct sampler *sampler, bool aloud);
