/* The memory behind a live file, as the process that records sees it. */
#pragma once

#include "dump/base/files.h"

/* Zeroed memory, of which the first `shared` bytes are a live file and the rest is private. */
struct area {
    char *memory;
    size_t size;
    size_t shared;
    size_t offset;      /* in the file */
    struct area *maker; /* of the file, if this is a view */
    bool is_stuck;      /* sharing has failed, and private bytes may be in use */
    ino_t inode;
    char name[24];
};

/* Private until it is shared. An area moves only when it grows. */
int area_reserve(struct area *area, size_t size, const char *name);

/*
 * An empty area for the part of another's file that grows, so that the other can stay in place.
 * `offset` is a multiple of PAGES_UNIT.
 */
struct area area_view(struct area *area, size_t offset);

/* Shares what was reserved, which must still be untouched; or else grows to at least `size`. */
int area_share(struct area *area, const struct folder *live, size_t size);

/* Makes it at least `size` bytes by adding private ones. Not for one that is shared and can grow.
 */
int area_extend(struct area *area, size_t size);
