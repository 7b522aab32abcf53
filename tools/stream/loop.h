/* Finds a process's loop and its steady state, by bounded looks at its trace. */
#pragma once

#include "tools/stream/operation.h"

/* loop.c: gives one without a marker if the launches have no period that is surely a step. */
struct loop loop_find(const struct trace *trace);

/*
 * steady.c: fills in what NEEDS_LOOP promises. Steps come from `mark` if it is not null, or else
 * from the trace's own marks, or else from its loop.
 */
void steady_state_find(struct traced_process *process, const char *mark);
