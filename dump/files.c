/* System calls on files, all of them safe in a signal handler. */
#include "dump/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

static int result_of(int result)
{
    return result < 0 ? -errno : result;
}

static int folder_note(struct folder *folder, const char *path, int flags)
{
    struct stat status;
    if (strlen(path) >= sizeof(folder->path))
        return -ENAMETOOLONG;
    if (fstatat(AT_FDCWD, path, &status, flags) < 0)
        return -errno;
    if (!S_ISDIR(status.st_mode))
        return -ENOTDIR;
    memmove(folder->path, path, strlen(path) + 1);
    folder->device = status.st_dev;
    folder->inode = status.st_ino;
    folder->owner = status.st_uid;
    return 0;
}

int folder_adopt(struct folder *folder, const char *path)
{
    return folder_note(folder, path, 0);
}

int folder_create(struct folder *folder, const char *path, mode_t mode)
{
    return mkdir(path, mode) < 0 ? -errno : folder_note(folder, path, AT_SYMLINK_NOFOLLOW);
}

int folder_make_all(const char *path)
{
    char prefix[PATH_MAX];
    size_t length = strlen(path);
    if (length >= sizeof(prefix))
        return -ENAMETOOLONG;
    for (size_t end = 1; end <= length; end++) {
        if (path[end] != '/' && end < length)
            continue;
        memcpy(prefix, path, end);
        prefix[end] = '\0';
        if (access(prefix, F_OK) < 0 && mkdir(prefix, 0777) < 0 && errno != EEXIST)
            return -errno;
    }
    return 0;
}

int folder_open(const struct folder *folder, int flags)
{
    int fd = open(folder->path, flags | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? -ESTALE : -errno;
    struct stat status;
    if (fstat(fd, &status) == 0 && status.st_dev == folder->device &&
        status.st_ino == folder->inode && status.st_uid == folder->owner)
        return fd;
    close(fd);
    return -ESTALE;
}

static int check_file(const struct folder *folder, int fd, bool writes)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return -EINVAL;
    /* A second name may be a hard link that was planted to someone else's data. */
    if (writes && status.st_nlink > 1)
        return -EPERM;
    return writes && status.st_uid != folder->owner && status.st_uid != geteuid() ? -EPERM : 0;
}

int folder_open_file(const struct folder *folder, const char *name, int flags)
{
    int parent = folder_open(folder, O_PATH);
    if (parent < 0)
        return parent;
    bool writes = (flags & O_ACCMODE) != O_RDONLY;
    /* O_NONBLOCK, or a pipe in the file's place would keep us waiting. */
    flags |= O_CLOEXEC | O_NOCTTY | O_NONBLOCK | (writes ? O_NOFOLLOW : 0);
    int fd = result_of(openat(parent, name, flags, 0644));
    close(parent);
    int error = fd < 0 || flags & O_EXCL ? 0 : check_file(folder, fd, writes);
    if (!error)
        return fd;
    close(fd);
    return error;
}

static int closing(int fd, int result)
{
    close(fd);
    return result;
}

int folder_remove_file(const struct folder *folder, const char *name)
{
    int parent = folder_open(folder, O_PATH);
    return parent < 0 ? parent : closing(parent, result_of(unlinkat(parent, name, 0)));
}

int folder_rename_file(const struct folder *folder, const char *from, const char *to)
{
    int parent = folder_open(folder, O_PATH);
    return parent < 0 ? parent : closing(parent, result_of(renameat(parent, from, parent, to)));
}

int64_t folder_file_size(const struct folder *folder, const char *name)
{
    struct stat status = {0};
    int parent = folder_open(folder, O_PATH);
    int error = parent < 0 ? parent : closing(parent, result_of(fstatat(parent, name, &status, 0)));
    return error ? error : status.st_size;
}

int folder_each(const struct folder *folder, int (*visit)(void *context, const char *name),
                void *context)
{
    int fd = folder_open(folder, O_RDONLY);
    if (fd < 0)
        return fd;
    _Alignas(struct dirent64) char entries[8192];
    int result = 0;
    long size = 0;
    while (!result && (size = syscall(SYS_getdents64, fd, entries, sizeof(entries))) > 0) {
        for (long at = 0; at < size && !result;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                result = visit(context, entry->d_name);
            at += entry->d_reclen;
        }
    }
    return closing(fd, size < 0 ? -errno : result);
}

int64_t name_number(const char *name, const char *prefix, const char *suffix)
{
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return -1;
    name += strlen(prefix);
    size_t digits = strspn(name, "0123456789");
    if (digits < 1 || digits > 9 || (digits > 1 && name[0] == '0') ||
        strcmp(name + digits, suffix) != 0)
        return -1;
    int64_t number = 0;
    for (size_t i = 0; i < digits; i++)
        number = number * 10 + name[i] - '0';
    return number;
}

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
