/* Files in a trace's folder, reached without holding a descriptor or trusting a path twice. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "buffer/base.h"

/* A path, and which folder it meant when we first saw it. */
struct folder {
    char path[PATH_MAX];
    dev_t device;
    ino_t inode;
    uid_t owner;
};

int folder_adopt(struct folder *folder, const char *path);

/* Makes a new folder, which only its owner can add to. -EEXIST if the name is taken. */
int folder_create(struct folder *folder, const char *path, mode_t mode);

/* Makes `path` and its parents, as far as they are missing. */
int folder_make_all(const char *path);

/* Returns a descriptor, or -ESTALE if the path now leads somewhere else. */
int folder_open(const struct folder *folder, int flags);

/*
 * Returns a descriptor for a regular file in the folder. Opening to write follows no link, and
 * accepts no file that belongs to someone other than us or the folder's owner.
 */
int folder_open_file(const struct folder *folder, const char *name, int flags);

int folder_remove_file(const struct folder *folder, const char *name);
int folder_rename_file(const struct folder *folder, const char *from, const char *to);

/* The size of a file in the folder, or a negative errno. */
int64_t folder_file_size(const struct folder *folder, const char *name);

/* Calls `visit` for each entry but . and .., until it returns non-zero, and returns that. */
int folder_each(const struct folder *folder, int (*visit)(void *context, const char *name),
                void *context);

/* For a name that is `prefix`, a number and `suffix`, that number; otherwise -1. */
int64_t name_number(const char *name, const char *prefix, const char *suffix);

/* Writes everything. Inside the host, signals must be blocked: see file_forget_signal(). */
int file_write(int fd, const void *data, size_t size);

/* Returns the bytes read, which are fewer only at the end of the file. */
ssize_t file_read(int fd, void *data, size_t size, uint64_t offset);

/* Gives the file real blocks, so that stores to a mapping of it cannot fault. */
int file_allocate(int fd, size_t offset, size_t size);

/* Locks the whole file until its last descriptor or mapping is gone; or -EBUSY. */
int file_lock(int fd);

/* Free bytes, less the last 256 MiB or 5% of the file system, which belong to the host. */
uint64_t file_system_room(int fd);
