/* How the command complains. */
#pragma once

#include "dump/base/out.h"

#define EXIT_USAGE 2 /* also for input that cannot be read */

/* One line on standard error. */
PRINTF_LIKE(1) void say(const char *format, ...);
PRINTF_LIKE(1) _Noreturn void die(const char *format, ...);

/* For results that fail only when memory has run out. */
void must(int error);
void *must_have(void *pointer);
