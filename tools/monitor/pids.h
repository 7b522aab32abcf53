/* What /proc says of a trace's process, for the times when it holds no lock. */
#pragma once

#include <sys/types.h>

#include "dump/format.h"

bool process_is_on_this_host(const struct process *process);

/* Its pid belongs to a running process that has acceltap loaded, and is no younger than the trace.
 */
bool process_lives(const struct process *process);

bool process_descends_from(const struct process *process, pid_t ancestor);
