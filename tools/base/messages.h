/* How the command complains. */
#pragma once

#include <errno.h>

#include "dump/base/out.h"
#include "dump/base/words.h"

#define EXIT_USAGE 2 /* also for input that cannot be read */

/* One line on standard error. */
PRINTF_LIKE(1) void say(const char *format, ...);
PRINTF_LIKE(1) _Noreturn void die(const char *format, ...);

/* For results that fail only when memory has run out. */
static inline void must(int error)
{
    if (UNLIKELY(error))
        die("%s", error_words(error));
}

static inline void *must_have(void *pointer)
{
    if (UNLIKELY(!pointer))
        die("%s", error_words(-ENOMEM));
    return pointer;
}
