/* What a command reads when it is given no PATH. */
#pragma once

#include <stdbool.h>

/*
 * The folder in the working directory that holds the process that started last, or null. With
 * `prefers_running`, one that still runs comes before all that have ended.
 */
char *newest_run(bool prefers_running);
