/* What the library learns once, as it loads. A forked child keeps it. */
#pragma once

#include "preload/options/launcher.h"
#include "preload/options/options.h"

struct config {
    struct options options;
    char *const *environment; /* as it was at the start; null in a set-user-id program */
    struct parallel_job job;
    char program[256];
    char complaint[1024]; /* about bad options; shown when the first call is intercepted */
};

extern struct config config;

void config_load(const char *program, char *const *environment);

/* One line on standard error, if the LOG option asks for this level. Call it on the slow path. */
PRINTF_LIKE(2) void log_line(enum log_level level, const char *format, ...);

/* Says what was wrong with the options, once. */
void log_complaint(void);
