/* Reserves an area, and puts a live file behind more and more of it. */
#include "dump/base/area.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "buffer/pages.h"

int area_reserve(struct area *area, size_t size, const char *name)
{
    *area = (struct area){.memory = pages_map(pages_round(size)), .size = pages_round(size)};
    memcpy(area->name, name, strnlen(name, sizeof(area->name) - 1));
    return area->memory ? 0 : -ENOMEM;
}

struct area area_view(struct area *area, size_t offset)
{
    return (struct area){.offset = offset, .maker = area};
}

static size_t grown_size(const struct area *area, size_t size)
{
    return size <= area->size ? area->size : pages_round(GREATER(size, area->size * 5 / 4));
}

/* The shared part stays one mapping, since mremap() can move no more. */
static int map_file(struct area *area, int fd, size_t size)
{
    int access = PROT_READ | PROT_WRITE;
    char *memory = area->shared
                       ? mremap(area->memory, area->shared, size, MREMAP_MAYMOVE)
                       : mmap(area->memory, size, access,
                              MAP_SHARED | (area->memory ? MAP_FIXED : 0), fd, (off_t)area->offset);
    if (memory == MAP_FAILED) {
        int error = -errno;
        /* A failed attempt may have removed what was there. */
        if (area->memory && !area->shared)
            (void)mmap(area->memory, size, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
        return error;
    }
    /* A child must neither write to its parent's files nor keep their lock alive. */
    madvise(memory, size, MADV_DONTFORK);
    area->memory = memory;
    area->shared = area->size = size;
    return 0;
}

/* The lock belongs to the open file, which the mapping keeps after close(). */
static int share_more(struct area *area, const struct folder *live, size_t size)
{
    bool is_new = !area->shared && !area->maker;
    struct area *maker = area->maker ? area->maker : area;
    int fd = folder_open_own_file(live, maker->name, &maker->inode);
    if (fd < 0)
        return fd;
    off_t had = lseek(fd, 0, SEEK_END);
    size_t more = area->offset + size - LESSER((size_t)had, area->offset + size);
    int error = had < 0 ? -errno : is_new ? file_lock(fd) : 0;
    if (!error && more)
        error = file_system_room(fd) < more ? -ENOSPC : file_allocate(fd, (size_t)had, more);
    if (!error)
        error = map_file(area, fd, size);
    close(fd);
    if (error && is_new)
        folder_remove_file(live, area->name);
    return error;
}

int area_share(struct area *area, const struct folder *live, size_t size)
{
    if (size <= area->shared || area->is_stuck)
        return 0;
    int error =
        share_more(area, live, area->memory && !area->shared ? area->size : grown_size(area, size));
    area->is_stuck = error;
    return error;
}

int area_extend(struct area *area, size_t size)
{
    if (size <= area->size)
        return 0;
    size = grown_size(area, size);
    size_t shared = area->shared;
    char *memory = pages_map(size);
    /* If the move fails, the new addresses may have been given up, and be the host's by now. */
    if (!memory || (shared && mremap(area->memory, shared, shared, MREMAP_MAYMOVE | MREMAP_FIXED,
                                     memory) == MAP_FAILED))
        return -ENOMEM;
    if (area->size > shared) {
        memcpy(memory + shared, area->memory + shared, area->size - shared);
        pages_unmap(area->memory + shared, area->size - shared);
    }
    area->memory = memory;
    area->size = size;
    return 0;
}
