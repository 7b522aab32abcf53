/* Commands that a message gives the user to paste. */
#pragma once

#include "dump/base/out.h"

/* A path as one operand, safe on a terminal. */
void shell_write_path(struct out *out, const char *path);
