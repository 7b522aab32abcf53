/* Writes the checkpoints of a process that makes no calls, and so cannot write them itself. */
#pragma once

#include "dump/read/trace.h"

/*
 * For a running process of this machine, whose trace comes from trace_peek(). Call it at least
 * once a second; it costs nothing while the last checkpoint is fresh.
 */
void checkpoint_refresh(struct trace *peeked);
