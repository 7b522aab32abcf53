/* A progress bar on standard error, shown only on a terminal and only once work proves long. */
#pragma once

#include <stdint.h>

/* A null label takes the bar away. */
void progress_show(const char *label, uint64_t done, uint64_t total);

/* For a process that works beside another, or may be ended with its bar on the screen. */
void progress_disable(void);
