/* System calls on folders and the names in them, all of them safe in a signal handler. */
#include "dump/base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dump/base/moves.h"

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
    folder->witness = NULL;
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

void folder_recognise(struct folder *folder, const char *witness)
{
    int fd = folder_open_file(folder, witness, O_RDONLY);
    if (fd < 0)
        return;
    size_t size = sizeof(folder->signature);
    folder->witness = file_read(fd, folder->signature, size, 0) == (ssize_t)size ? witness : NULL;
    folder->search_ns = 0;
    close(fd);
}

bool file_has_signature(int fd, const struct folder *folder)
{
    char start[sizeof(folder->signature)];
    return folder->witness && file_read(fd, start, sizeof(start), 0) == sizeof(start) &&
           memcmp(start, folder->signature, sizeof(start)) == 0;
}

static int open_by_path(const struct folder *folder, int flags)
{
    int fd = open(folder->path, flags | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || errno == ENOTDIR ? -ESTALE : -errno;
    struct stat status;
    if (fstat(fd, &status) == 0 && folder_is(folder, &status))
        return fd;
    close(fd);
    return -ESTALE;
}

/* The path only remembers where the folder is: correcting it does not change what is meant. */
int folder_open(const struct folder *folder, int flags)
{
    int fd = open_by_path(folder, flags);
    if (fd == -ESTALE && folder->witness && folder_find_again((struct folder *)(uintptr_t)folder))
        return open_by_path(folder, flags);
    return fd;
}

static int check_file(const struct folder *folder, int fd, bool writes, bool takes_links)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return -EINVAL;
    if (writes && status.st_nlink > 1 &&
        (status.st_uid != folder->owner || !(takes_links || file_has_signature(fd, folder))))
        return -EPERM;
    return writes && status.st_uid != folder->owner && status.st_uid != geteuid() ? -EPERM : 0;
}

static int open_file(const struct folder *folder, const char *name, int flags, bool takes_links)
{
    int parent = folder_open(folder, O_PATH);
    if (parent < 0)
        return parent;
    bool writes = (flags & O_ACCMODE) != O_RDONLY;
    flags = writes ? (flags & ~O_ACCMODE) | O_RDWR : flags; /* for the signature */
    /* O_NONBLOCK, or a pipe in the file's place would keep us waiting. */
    flags |= O_CLOEXEC | O_NOCTTY | O_NONBLOCK | (writes ? O_NOFOLLOW : 0);
    int fd = result_of(openat(parent, name, flags, 0644));
    close(parent);
    int error = fd < 0 || flags & O_EXCL ? 0 : check_file(folder, fd, writes, takes_links);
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

int folder_open_file(const struct folder *folder, const char *name, int flags)
{
    return open_file(folder, name, flags, false);
}

int folder_open_linked_file(const struct folder *folder, const char *name, int flags)
{
    return open_file(folder, name, flags, true);
}

int folder_open_own_file(const struct folder *folder, const char *name, ino_t *inode)
{
    struct stat status;
    int fd = open_file(folder, name, O_RDWR | (*inode ? 0 : O_CREAT | O_EXCL), true);
    if (fd < 0)
        return fd;
    if (fstat(fd, &status) < 0 || (*inode && status.st_ino != *inode))
        return closing(fd, -EPERM);
    *inode = status.st_ino;
    return fd;
}

int folder_replace_file(const struct folder *folder, const char *name, const char *partial,
                        const struct vector *bytes)
{
    /* Or the write would raise a signal. */
    if (bytes->size > file_size_limit())
        return -EFBIG;
    int fd = folder_open_file(folder, partial, O_WRONLY | O_CREAT | O_EXCL);
    if (fd == -EEXIST && folder_remove_file(folder, partial) == 0)
        fd = folder_open_file(folder, partial, O_WRONLY | O_CREAT | O_EXCL);
    if (fd < 0)
        return fd;
    int error = file_write(fd, bytes->data, bytes->size);
    if (close(fd) < 0 && !error)
        error = -errno;
    if (!error)
        error = folder_rename_file(folder, partial, name);
    if (error)
        folder_remove_file(folder, partial);
    return error;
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

int folder_file_status(const struct folder *folder, const char *name, struct stat *status)
{
    int parent = folder_open(folder, O_PATH);
    return parent < 0 ? parent : closing(parent, result_of(fstatat(parent, name, status, 0)));
}

int64_t folder_file_size(const struct folder *folder, const char *name)
{
    struct stat status = {0};
    int error = folder_file_status(folder, name, &status);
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
    /* ENOENT: it has been removed since it was opened. */
    return closing(fd, size >= 0 ? result : errno == ENOENT ? -ESTALE : -errno);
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
