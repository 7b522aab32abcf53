/* How NVTX found this library. */
#pragma once

#include <stdbool.h>

/* The variable was set when it was last asked for, so the answer was the user's and not ours. */
extern _Atomic bool getenv_has_named_tool;
