/* The process's life as the library sees it: load, fork and exit. */
#pragma once

#include "dump/format.h"

bool lifecycle_has_started(void);

/* For a call that comes before our constructor, or after a fork that ran no handlers. */
void lifecycle_ensure_started(void);

/* Seals the trace and writes its files, once. Safe in a signal handler. Call it backstage. */
void session_finish(const struct ending *ending);

/* Holds back a thread that, without us, would have ended with the process. Call it backstage. */
void session_await_finish(void);
