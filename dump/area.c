/* Reserves an area, and puts a live file behind more and more of it. */
#include "dump/area.h"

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

static int map_part(struct area *area, int fd, size_t size)
{
    char *part = area->memory + area->shared;
    int access = PROT_READ | PROT_WRITE;
    if (mmap(part, size, access, MAP_SHARED | MAP_FIXED, fd, (off_t)area->shared) == MAP_FAILED) {
        /* A failed attempt may have removed what was there. */
        int error = -errno;
        (void)mmap(part, size, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
        return error;
    }
    /* A child must neither write to its parent's files nor keep their lock alive. */
    madvise(part, size, MADV_DONTFORK);
    return 0;
}

/* The lock belongs to the open file, which the mapping keeps after close(). */
static int share_more(struct area *area, const struct folder *live, size_t size)
{
    bool is_new = area->shared == 0;
    int fd = folder_open_file(live, area->name, O_RDWR | (is_new ? O_CREAT | O_EXCL : 0));
    if (fd < 0)
        return fd;
    size_t more = size - area->shared;
    int error = is_new ? file_lock(fd) : 0;
    if (!error)
        error = file_system_room(fd) < more ? -ENOSPC : file_allocate(fd, area->shared, more);
    if (!error)
        error = map_part(area, fd, more);
    close(fd);
    if (error && is_new)
        folder_remove_file(live, area->name);
    return error;
}

int area_share(struct area *area, const struct folder *live, size_t size)
{
    if (size <= area->shared || area->is_stuck)
        return 0;
    size = LESSER(pages_round(GREATER(size, area->shared + area->shared / 4)), area->size);
    int error = share_more(area, live, size);
    if (error)
        area->is_stuck = true;
    else
        area->shared = size;
    return error;
}
