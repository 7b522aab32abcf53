/* Creates, opens and removes live files. */
#include "dump/write/live.h"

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

#define ELSEWHERE_PREFIX "acceltap-"

/* Live files in the trace's folder move with it, and are known again by it. */
#define WITNESS "../" TRACE_FILE

/* The process locks all of its control file. Whoever takes the files locks only a part, to be told
 * from that. */
#define TAKERED_BYTES 1
#define TAKER_PATIENCE_NS 1000000000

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

static const char *path_elsewhere(struct out *path, uint64_t trace_id)
{
    out_format(path, LIVE_ELSEWHERE "/" ELSEWHERE_PREFIX "%lx", trace_id);
    return out_string(path);
}

uint64_t live_id_in_name(const char *name)
{
    static const char digits[] = "0123456789abcdef";
    if (strncmp(name, ELSEWHERE_PREFIX, strlen(ELSEWHERE_PREFIX)) != 0)
        return 0;
    uint64_t id = 0;
    for (name += strlen(ELSEWHERE_PREFIX); *name && strchr(digits, *name); name++)
        id = id << 4 | (uint64_t)(strchr(digits, *name) - digits);
    return *name ? 0 : id;
}

static void write_origin(const struct folder *live, const struct folder *trace, enum level level)
{
    struct live_origin origin = {trace->device, level, ""};
    size_t size = strlen(trace->path) + 1;
    memcpy(origin.path, trace->path, size);
    int fd = folder_open_file(live, LIVE_ORIGIN, O_WRONLY | O_CREAT | O_EXCL);
    if (fd < 0)
        return;
    file_write(fd, &origin, offsetof(struct live_origin, path) + size);
    close(fd);
}

int live_read_origin(const struct folder *live, struct live_origin *origin)
{
    int fd = folder_open_file(live, LIVE_ORIGIN, O_RDONLY);
    if (fd < 0)
        return fd;
    ssize_t size = file_read(fd, origin, sizeof(*origin), 0);
    close(fd);
    size -= (ssize_t)offsetof(struct live_origin, path);
    return size > 0 && !origin->path[size - 1] ? 0 : -EBADMSG;
}

int live_create(struct folder *live, const struct folder *trace, struct process *process)
{
    process->live_is_elsewhere = !is_safe_to_map(trace);
    OUT_STRING(path, PATH_MAX);
    if (process->live_is_elsewhere) {
        int error = folder_create(live, path_elsewhere(&path, process->id), 0700);
        if (!error)
            write_origin(live, trace, process->level);
        return error;
    }
    out_format(&path, "%s/live", trace->path);
    int error = folder_create(live, out_string(&path), 0755);
    if (error)
        return error;
    int fd = folder_open_file(live, LIVE_RESERVE, O_WRONLY | O_CREAT | O_EXCL);
    if (fd >= 0) {
        file_allocate(fd, 0, RESERVE_SIZE);
        close(fd);
    }
    return 0;
}

static int adopt_if_trusted(struct folder *live, const char *path, uid_t owner)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return -errno;
    if (!S_ISDIR(status.st_mode) || (status.st_uid != owner && status.st_uid != geteuid()))
        return -ENOENT;
    return folder_adopt(live, path);
}

int live_find_elsewhere(struct folder *live, uint64_t trace_id)
{
    OUT_STRING(path, 64);
    return adopt_if_trusted(live, path_elsewhere(&path, trace_id), geteuid());
}

int live_find(struct folder *live, const struct folder *trace, const struct process *process)
{
    OUT_STRING(path, PATH_MAX);
    if (process->live_is_elsewhere)
        return adopt_if_trusted(live, path_elsewhere(&path, process->id), trace->owner);
    /* This also corrects the trace's path. */
    int64_t size = folder_file_size(trace, "live");
    out_format(&path, "%s/live", trace->path);
    int error = size < 0 ? (int)size : adopt_if_trusted(live, out_string(&path), trace->owner);
    if (!error)
        folder_recognise(live, WITNESS);
    return error == -ESTALE ? -ENOENT : error;
}

int live_start_control(struct area *control, struct folder *live, uint64_t trace_id)
{
    if (!live_id_in_name(strrchr(live->path, '/') + 1))
        folder_recognise(live, WITNESS);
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
    folder_remove_file(live, LIVE_PARTIAL);
    folder_remove_file(live, LIVE_SHRUNK);
    folder_remove_file(live, LIVE_ORIGIN);
    folder_remove_file(live, LIVE_CONTROL);
    rmdir(live->path);
}

static int view_open(struct live_view *view, const struct folder *live, const char *name,
                     bool to_change)
{
    *view = (struct live_view){0};
    /* Only switches are changed, and only once they have shown the trace's id. */
    int fd = folder_open_linked_file(live, name, (to_change ? O_RDWR : O_RDONLY) | O_NOFOLLOW);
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
    if (view->memory)
        munmap(view->memory, view->size);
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
    if (is_control && (block->layout < LIVE_OLDEST_LAYOUT || block->layout > LIVE_LAYOUT)) {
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
    struct flock lock = {.l_type = F_RDLCK, .l_start = TAKERED_BYTES};
    bool is_held = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return is_held;
}

int live_try_take(const struct folder *live)
{
    struct flock lock = {.l_type = F_WRLCK, .l_len = TAKERED_BYTES};
    int fd = folder_open_linked_file(live, LIVE_CONTROL, O_RDWR);
    if (fd < 0 || fcntl(fd, F_OFD_SETLK, &lock) == 0)
        return fd;
    close(fd);
    return -EBUSY;
}

/* A process that is starting may be packing these files. */
int live_take(const struct folder *live)
{
    uint64_t end_ns = clock_monotonic_ns() + TAKER_PATIENCE_NS;
    int fd = live_try_take(live);
    while (fd == -EBUSY && !live_is_running(live) && clock_monotonic_ns() < end_ns) {
        usleep(1000);
        fd = live_try_take(live);
    }
    return fd;
}
