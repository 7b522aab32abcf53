/* The memory behind a live file, as the process that records sees it. */
#pragma once

#include "dump/files.h"

/* Zeroed memory, of which the first `shared` bytes are a live file and the rest is private. */
struct area {
    char *memory;
    size_t size;
    size_t shared;
    bool is_stuck; /* sharing has failed, and private bytes may be in use */
    char name[24];
};

int area_reserve(struct area *area, size_t size, const char *name);

/* Shares at least the first `size` bytes. Those not yet shared must still be untouched. */
int area_share(struct area *area, const struct folder *live, size_t size);
