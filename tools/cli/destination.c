/* Opens and completes a command's output. */
#include "tools/cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dump/read/trace.h"
#include "tools/base/background.h"
#include "tools/cli/command.h"

/* The unfinished file. Empty when the path is written directly, as a device or a pipe is. */
static char partial[PATH_MAX];

static void discard(void)
{
    if (partial[0])
        unlink(partial);
}

/* The handler stays until the file is gone, or a second signal could end us on another thread. */
static void discard_and_die(int number)
{
    discard();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void catch_signals(struct sigaction action)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction before;
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(numbers[i], &action, NULL);
    }
}

void destination_catch_signals(void (*handler)(int number))
{
    catch_signals((struct sigaction){.sa_handler = handler, .sa_flags = (int)SA_RESETHAND});
}

void destination_spare_trace(const char *path)
{
    struct trace trace;
    struct stat status;
    OUT_STRING(why, 2);
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && trace_peek(&trace, path, &why) == 0)
        die("cannot write %s: it is a trace, and would be lost", path);
}

void destination_open(struct destination *destination, const char *path)
{
    (void)signal(SIGXFSZ, SIG_IGN);
    if (path && (!*path || strcmp(path, "-") == 0))
        path = NULL;
    *destination = (struct destination){.path = path};
    if (path)
        destination_spare_trace(path);
    int fd = STDOUT_FILENO;
    struct stat status;
    if (path && lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    } else if (path) {
        (void)snprintf(partial, sizeof(partial), "%s.%d.partial", path, getpid());
        /* An export can take gigabytes, which an interruption must not leave behind. */
        must(atexit(discard) ? -ENOMEM : 0);
        catch_signals((struct sigaction){.sa_handler = discard_and_die});
        fd = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    if (fd < 0)
        die("cannot write %s: %s", path, error_words(-errno));
    must(out_open(&destination->out, fd));
    destination->out.sink = background_write;
}

void destination_close(struct destination *destination, const char *source, int read_error)
{
    if (read_error)
        die("cannot read the calls in %s: %s", source, error_words(read_error));
    background_finish(&destination->out);
    int error = out_close(&destination->out);
    if (destination->path && close(destination->out.fd) < 0 && !error)
        error = -errno;
    if (!error && destination->path && partial[0] && rename(partial, destination->path) < 0)
        error = -errno;
    if (error)
        die("cannot write %s: %s", destination->path ? destination->path : "standard output",
            error_words(error));
    partial[0] = '\0';
}
