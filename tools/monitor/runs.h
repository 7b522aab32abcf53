/* Of the traces that are there at the start, the newest run counts, and any still running here. */
#pragma once

#include "tools/monitor/watched.h"

/* Each item is a struct process: its run counts, from its origin on. */
struct vector runs_choose(const struct watched *list);
bool runs_include(const struct vector *runs, const struct process *process);
