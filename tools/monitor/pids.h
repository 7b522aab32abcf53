/* What /proc says of a trace's process, for the times when it holds no lock. */
#pragma once

#include "tools/input/inputs.h"

/* Its pid is that of a running process with acceltap loaded, no younger than the trace. */
bool process_lives(const struct process *process);
