/* This process's place among those that inherited its options. Call these on the slow path, at
 * exit. */
#pragma once

#include <stdbool.h>

/* It came from fork(), and has not run a program of its own. */
bool job_is_forked_copy(void);

/* It had children, and another program has written a trace beside its own since it began. */
bool job_was_launcher(void);

/* Other processes may have traces of the same run. */
bool job_has_others(void);

/* For a process without a trace: it has no profiled parent, and no child left a trace. */
bool job_ends_without_trace(void);
