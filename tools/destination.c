/* Opens and completes a command's output. */
#include "tools/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dump/trace.h"
#include "tools/command.h"

static bool is_trace_file(const char *path)
{
    struct trace trace;
    struct stat status;
    OUT_STRING(why, 2);
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           trace_peek(&trace, path, &why) == 0;
}

void destination_open(struct destination *destination, const char *path)
{
    (void)signal(SIGXFSZ, SIG_IGN);
    if (path && (!*path || strcmp(path, "-") == 0))
        path = NULL;
    *destination = (struct destination){.path = path};
    if (path && is_trace_file(path))
        die("cannot write %s: it is a trace, and would be lost", path);
    int fd = STDOUT_FILENO;
    struct stat status;
    if (path && lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    } else if (path) {
        (void)snprintf(destination->partial, sizeof(destination->partial), "%s.%d.partial", path,
                       getpid());
        fd = open(destination->partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    if (fd < 0)
        die("cannot write %s: %s", path, error_words(-errno));
    must(out_open(&destination->out, fd));
}

static void discard(struct destination *destination)
{
    if (destination->partial[0])
        unlink(destination->partial);
}

void destination_close(struct destination *destination, const char *source, int read_error)
{
    if (read_error) {
        discard(destination);
        die("cannot read the calls in %s: %s", source, error_words(read_error));
    }
    int error = out_close(&destination->out);
    if (destination->path && close(destination->out.fd) < 0 && !error)
        error = -errno;
    if (!error && destination->path && destination->partial[0] &&
        rename(destination->partial, destination->path) < 0)
        error = -errno;
    if (!error)
        return;
    discard(destination);
    die("cannot write %s: %s", destination->path ? destination->path : "standard output",
        error_words(error));
}
