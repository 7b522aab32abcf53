/* Creates, opens and removes live files. */
#include "dump/live.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define LIVE_MAGIC "ATAPLIVE"
#define LIVE_RESERVE "reserve"
#define RESERVE_SIZE (256 * KIB)

/* Below this, the trace's own file system is left to the trace. */
#define ROOM_FOR_LIVE_FILES (8 * MIB)

/* Network file systems stall on mappings, and copy-on-write ones fault on them when full. */
static bool is_safe_to_map(const struct folder *folder)
{
    int fd = folder_open(folder, O_PATH);
    if (fd < 0)
        return false;
    struct statfs status;
    bool safe =
        fstatfs(fd, &status) == 0 && file_system_room(fd) >= ROOM_FOR_LIVE_FILES &&
        (status.f_type == EXT4_SUPER_MAGIC || status.f_type == TMPFS_MAGIC ||
         status.f_type == 0x58465342 /* XFS */ || status.f_type == 0x794c7630 /* overlay */);
    close(fd);
    return safe;
}

static void live_path(struct out *path, const struct folder *trace, const struct process *process)
{
    if (process->live_is_elsewhere)
        out_format(path, "/dev/shm/acceltap-%lx", process->id);
    else
        out_format(path, "%s/live", trace->path);
}

int live_create(struct folder *live, const struct folder *trace, struct process *process)
{
    process->live_is_elsewhere = !is_safe_to_map(trace);
    OUT_STRING(path, PATH_MAX);
    live_path(&path, trace, process);
    int error = folder_create(live, out_string(&path), process->live_is_elsewhere ? 0700 : 0755);
    if (error || process->live_is_elsewhere)
        return error;
    int fd = folder_open_file(live, LIVE_RESERVE, O_WRONLY | O_CREAT | O_EXCL);
    if (fd >= 0) {
        file_allocate(fd, 0, RESERVE_SIZE);
        close(fd);
    }
    return 0;
}

int live_find(struct folder *live, const struct folder *trace, const struct process *process)
{
    OUT_STRING(path, PATH_MAX);
    live_path(&path, trace, process);
    struct stat status;
    if (lstat(out_string(&path), &status) < 0)
        return -errno;
    if (!S_ISDIR(status.st_mode) || (status.st_uid != trace->owner && status.st_uid != geteuid()))
        return -ENOENT;
    return folder_adopt(live, path.data);
}

int live_start_control(struct area *control, const struct folder *live, uint64_t trace_id)
{
    int error = area_share(control, live, sizeof(struct control));
    struct control *block = (void *)control->memory;
    block->layout = LIVE_LAYOUT;
    block->trace_id = trace_id;
    memcpy(block->release, ACCELTAP_VERSION, sizeof(ACCELTAP_VERSION));
    atomic_thread_fence(memory_order_release);
    memcpy(block->magic, LIVE_MAGIC, sizeof(block->magic));
    return error;
}

void live_release_reserve(const struct folder *live)
{
    folder_remove_file(live, LIVE_RESERVE);
}

static int remove_ring(void *context, const char *name)
{
    if (name_number(name, LIVE_RING_PREFIX, "") >= 0)
        folder_remove_file(*(const struct folder **)context, name);
    return 0;
}

/* The control block goes last: while it is there, the trace counts as unfinished. */
void live_remove(const struct folder *live)
{
    folder_each(live, remove_ring, &live);
    live_release_reserve(live);
    folder_remove_file(live, LIVE_SWITCHES);
    folder_remove_file(live, LIVE_CONTROL);
    rmdir(live->path);
}

static int view_open(struct live_view *view, const struct folder *live, const char *name,
                     bool to_change)
{
    *view = (struct live_view){0};
    int fd = folder_open_file(live, name, (to_change ? O_RDWR : O_RDONLY) | O_NOFOLLOW);
    if (fd < 0)
        return fd;
    off_t size = lseek(fd, 0, SEEK_END);
    size = LESSER(size, (off_t)CONTROL_SIZE);
    void *memory = size > 0 ? mmap(NULL, (size_t)size, PROT_READ | (to_change ? PROT_WRITE : 0),
                                   MAP_SHARED, fd, 0)
                            : NULL;
    int error = memory == MAP_FAILED ? -errno : 0;
    close(fd);
    if (memory && !error)
        *view = (struct live_view){memory, (size_t)size};
    return error;
}

int live_view_open(struct live_view *view, const struct folder *live, const char *name)
{
    return view_open(view, live, name, false);
}

int live_view_switches(struct live_view *view, const struct folder *live, uint64_t trace_id,
                       bool to_change)
{
    int error = view_open(view, live, LIVE_SWITCHES, to_change);
    const struct switches *switches = view->memory;
    /* Acquire: pairs with control_open(). */
    if (error || (view->size >= sizeof(*switches) &&
                  __atomic_load_n(&switches->trace_id, __ATOMIC_ACQUIRE) == trace_id))
        return error;
    live_view_close(view);
    return -EAGAIN;
}

void live_view_close(struct live_view *view)
{
    pages_unmap(view->memory, view->size);
    *view = (struct live_view){0};
}

int live_view_control(struct live_view *view, const struct folder *live, uint64_t trace_id,
                      struct out *why)
{
    int error = live_view_open(view, live, LIVE_CONTROL);
    if (error)
        return error;
    const struct control *block = view->memory;
    bool is_control =
        view->size >= sizeof(*block) && memcmp(block->magic, LIVE_MAGIC, sizeof(block->magic)) == 0;
    if (is_control && block->layout != LIVE_LAYOUT) {
        char release[sizeof(block->release) + 1];
        utf8_repair(release, block->release, strnlen(block->release, sizeof(block->release)));
        out_format(why, "it is unfinished, and only 'acceltap recover' of release %s can finish it",
                   release);
        error = -EPROTO;
    } else if (!is_control || block->trace_id != trace_id) {
        error = -ENOENT;
    }
    if (error)
        live_view_close(view);
    return error;
}

struct name_list live_names(const struct live_view *control)
{
    struct control *block = control->memory;
    /* Acquire: the names are whole. Pairs with the store that publishes them. */
    size_t size = atomic_load_explicit(&block->names_size, memory_order_acquire);
    return (struct name_list){block->names, LESSER(size, control->size - sizeof(*block))};
}

bool live_is_running(const struct folder *live)
{
    int fd = folder_open_file(live, LIVE_CONTROL, O_RDONLY);
    if (fd < 0)
        return false;
    struct flock lock = {.l_type = F_RDLCK};
    bool is_held = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return is_held;
}

int live_claim(const struct folder *live)
{
    int fd = folder_open_file(live, LIVE_CONTROL, O_RDWR);
    int error = fd < 0 ? fd : file_lock(fd);
    if (error && fd >= 0)
        close(fd);
    return error ? error : fd;
}
