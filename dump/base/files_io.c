/* System calls on open files, all of them safe in a signal handler. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "dump/base/files.h"

/* These two errors come with a fatal signal, which must not reach the host once we unblock it. */
static int file_forget_signal(int error)
{
    if (error == EFBIG || error == EPIPE) {
        sigset_t raised;
        sigemptyset(&raised);
        sigaddset(&raised, error == EFBIG ? SIGXFSZ : SIGPIPE);
        sigtimedwait(&raised, NULL, &(struct timespec){0});
    }
    return -error;
}

int file_write(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t part = write(fd, (const char *)data + done, size - done);
        if (part < 0 && errno != EINTR)
            return file_forget_signal(errno);
        done += (size_t)GREATER(part, 0);
    }
    return 0;
}

ssize_t file_read(int fd, void *data, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        ssize_t part = pread(fd, (char *)data + done, size - done, (off_t)(offset + done));
        if (part == 0)
            break;
        if (part < 0 && errno != EINTR)
            return -errno;
        done += (size_t)GREATER(part, 0);
    }
    return (ssize_t)done;
}

int file_read_all(int fd, struct vector *bytes, size_t limit)
{
    enum { STEP = 64 * KIB };
    size_t start = bytes->size;
    ssize_t part = STEP;
    size_t done = 0;
    while (part == STEP && done <= limit) {
        char *end = vector_grow(bytes, STEP);
        part = end ? file_read(fd, end, STEP, done) : -ENOMEM;
        done += (size_t)GREATER(part, 0);
    }
    int error = part < 0 ? (int)part : done > limit ? -EFBIG : 0;
    bytes->size = error ? start : start + done;
    return error;
}

uint64_t file_size_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

int file_allocate(int fd, size_t offset, size_t size)
{
    return file_forget_signal(posix_fallocate(fd, (off_t)offset, (off_t)size));
}

int file_lock(int fd)
{
    return fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) < 0 ? -EBUSY : 0;
}

uint64_t file_system_room(int fd)
{
    struct statfs status;
    /* Some file systems, such as ramfs, have no size. */
    if (fstatfs(fd, &status) < 0 || status.f_blocks == 0)
        return UINT64_MAX;
    uint64_t block = (uint64_t)status.f_frsize;
    uint64_t reserved = LESSER(256 * MIB, status.f_blocks * block / 20);
    return status.f_bavail * block - LESSER(reserved, status.f_bavail * block);
}
