/* Keeps an eye on the run's traces while the command runs, and finishes them afterwards. */
#pragma once

#include "tools/input/recovery.h"
#include "tools/run/child.h"
#include "tools/run/setup.h"
#include "tools/sample/sampler.h"

struct watch {
    const struct setup *setup;
    struct inputs inputs; /* each trace's `ending.wall_ns` is when it was last seen alive */
    struct sampler sampler;
    struct vector is_sampled; /* bool, for each trace */
    bool has_looked;
    uint64_t touch_ns; /* when the traces are next touched */
    uint64_t touch_gap_ns;
};

/* Adds the run's traces, as inputs_find_run_on() does. */
void watch_find(struct inputs *inputs, const struct setup *setup, const char *host);

/* The folder of a trace that we saw may have been deleted since. */
void watch_forget_deleted(struct inputs *inputs);

/* Takes a struct watch. */
void watch_look(void *context);

/* Takes a last look. */
void watch_stop(struct watch *watch);

/* Calls recovery_seal() for each trace that is ours to finish, and notes every trace's outcome. */
void watch_seal(struct watch *watch, const struct child *child, enum recovery *outcomes);
