/* What `run` does once the command has ended. */
#pragma once

#include "tools/run/watch.h"

void conclude(struct watch *watch, const struct child *child, const char *command);
