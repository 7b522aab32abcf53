/* A preload that holds a command up after its HOLD_AT'th open(), until the test answers. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

int open(const char *path, int flags, ...)
{
    static _Atomic long count;
    va_list arguments;
    va_start(arguments, flags);
    int mode = flags & O_CREAT ? va_arg(arguments, int) : 0;
    va_end(arguments);
    int fd = openat(AT_FDCWD, path, flags, mode);
    const char *turn = getenv("HOLD_AT");
    char answer;
    if (fd >= 0 && turn && ++count == strtol(turn, NULL, 10) &&
        (write(STDOUT_FILENO, "held\n", 5) != 5 || read(STDIN_FILENO, &answer, 1) != 1))
        abort();
    return fd;
}
