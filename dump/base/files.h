/* Files in a trace's folder, reached without holding a descriptor or trusting a path twice. */
#pragma once

#include <limits.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "buffer/pages.h"

/* A path, and which folder it meant when we first saw it. */
struct folder {
    char path[PATH_MAX];
    dev_t device;
    ino_t inode;
    uid_t owner;

    /* See folder_recognise(). */
    const char *witness;
    char signature[64];
    uint64_t search_ns; /* the earliest time to look for it again */
};

static inline bool folder_is(const struct folder *folder, const struct stat *status)
{
    return status->st_dev == folder->device && status->st_ino == folder->inode &&
           status->st_uid == folder->owner;
}

int folder_adopt(struct folder *folder, const char *path);

/* Makes a new folder, which only its owner can add to. -EEXIST if the name is taken. */
int folder_create(struct folder *folder, const char *path, mode_t mode);

/*
 * Notes how the file `witness` begins, which every segment of one trace does alike, and no other
 * file. From then on such files may have hard links, and any use of the folder may correct its
 * path after a rename. So only one thread at a time may use it, until `witness` is set to null.
 */
void folder_recognise(struct folder *folder, const char *witness);
bool file_has_signature(int fd, const struct folder *folder);

/* Makes `path` and its parents, as far as they are missing. */
int folder_make_all(const char *path);

/* Returns a descriptor, or -ESTALE if the folder is no longer to be found. */
int folder_open(const struct folder *folder, int flags);

/*
 * Returns a descriptor for a regular file in the folder. Opening to write follows no link, and
 * accepts no file that belongs to someone other than us or the folder's owner. A file with a second
 * name may be a hard link that was planted to other data, so it must have the folder's signature.
 */
int folder_open_file(const struct folder *folder, const char *name, int flags);

/* The same with any hard links, for a caller that makes sure of the file before it writes. */
int folder_open_linked_file(const struct folder *folder, const char *name, int flags);

/* Creates a file to read and write if `inode` is 0, and sets that. Later it opens only that file.
 */
int folder_open_own_file(const struct folder *folder, const char *name, ino_t *inode);

/* Gives a file new contents in one step, by way of the file `partial`. */
int folder_replace_file(const struct folder *folder, const char *name, const char *partial,
                        const struct vector *bytes);

int folder_remove_file(const struct folder *folder, const char *name);
int folder_rename_file(const struct folder *folder, const char *from, const char *to);

int folder_file_status(const struct folder *folder, const char *name, struct stat *status);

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

/* Adds the whole file to `bytes`, or nothing. -EFBIG if it has more than `limit` bytes. */
int file_read_all(int fd, struct vector *bytes, size_t limit);

/* As `ulimit -f` sets it. */
uint64_t file_size_limit(void);

/* Gives the file real blocks, so that stores to a mapping of it cannot fault. */
int file_allocate(int fd, size_t offset, size_t size);

/* Locks the whole file until its last descriptor or mapping is gone; or -EBUSY. */
int file_lock(int fd);

/* Free bytes, less the last 256 MiB or 5% of the file system, which belong to the host. */
uint64_t file_system_room(int fd);
