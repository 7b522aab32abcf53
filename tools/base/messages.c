/* Makes a message safe for a terminal, and takes the progress bar away first. */
#include "tools/base/messages.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "dump/base/words.h"
#include "tools/base/progress.h"

static void vsay(const char *format, va_list arguments)
{
    char text[MESSAGE_SIZE];
    (void)vsnprintf(text, sizeof(text), format, arguments);
    utf8_repair(text, text, strlen(text));
    OUT_STRING(line, 2 * MESSAGE_SIZE);
    out_printable(&line, text);
    progress_show(NULL, 0, 0);
    (void)fprintf(stderr, "acceltap: %s\n", out_string(&line));
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsay(format, arguments);
    va_end(arguments);
}

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsay(format, arguments);
    va_end(arguments);
    exit(EXIT_USAGE);
}
