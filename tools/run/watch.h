/* Keeps an eye on the run's traces while the command runs, and finishes them afterwards. */
#pragma once

#include "tools/inputs.h"
#include "tools/run/child.h"
#include "tools/run/setup.h"

struct watch {
    const struct setup *setup;
    struct inputs inputs; /* each trace's `ending.wall_ns` is when it was last seen alive */
};

/* Takes a struct watch. */
void watch_look(void *context);

void watch_finish(struct watch *watch, const struct child *child);
