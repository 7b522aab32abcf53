/* The process's end. */
#pragma once

#include "dump/format/format.h"

/* Registers the handlers, as early as can be. */
void exit_prepare(void);

/* Seals the trace and writes its files, once. Safe in a signal handler. Call it on the slow path.
 */
void session_finish(const struct ending *ending, bool stops_threads);
