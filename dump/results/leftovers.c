/* Takes each dead process's live files a step further. A kill at any point loses nothing. */
#include "dump/results/leftovers.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dump/results/results.h"

#define SECOND_NS 1000000000
#define DAY_S (24L * 3600)

/* By then the process's `acceltap run`, which knows how it ended, has had its chance. */
#define SAVE_AFTER_S 60
#define GIVE_UP_AFTER_S (30 * DAY_S)

#define BLOCK_SIZE (4 * KIB)

struct leftover {
    uint64_t id;
    uint64_t deadline_ns;
    struct folder live;
    struct live_origin origin;
    bool has_origin; /* release 0.1.0 wrote none */
};

/* Negative if there is no such file. */
static int64_t age_s(const struct folder *folder, const char *name)
{
    struct stat status;
    if (folder_file_status(folder, name, &status) != 0)
        return -1;
    int64_t age = (int64_t)(clock_unix_ns() / SECOND_NS) - status.st_mtime;
    return GREATER(age, 0);
}

/* The files read the same afterwards, to any release, and whoever has them mapped is safe. */
static void free_empty_blocks(const struct folder *live, const char *name)
{
    int fd = folder_open_file(live, name, O_RDWR);
    if (fd < 0)
        return;
    char block[BLOCK_SIZE];
    off_t first_empty = 0;
    for (off_t at = 0;; at += BLOCK_SIZE) {
        bool is_whole = file_read(fd, block, sizeof(block), (uint64_t)at) == sizeof(block);
        if (is_whole && !block[0] && memcmp(block, block + 1, sizeof(block) - 1) == 0)
            continue;
        if (first_empty < at)
            fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, first_empty,
                      at - first_empty);
        first_empty = at + (off_t)BLOCK_SIZE;
        if (!is_whole)
            break;
    }
    close(fd);
}

static int pack_ring(const struct leftover *leftover, const char *name, uint64_t number)
{
    struct process process = {.level = (enum level)leftover->origin.level};
    struct seal seal = {.process = &process};
    struct live_view view;
    int error = live_view_open(&view, &leftover->live, name);
    if (!error)
        error = seal_ring(&seal, number, view.memory, view.size);
    if (!error && seal.objects.size && seal.objects.size < RING_SMALLEST)
        error = folder_replace_file(&leftover->live, name, LIVE_PARTIAL, &seal.objects);
    live_view_close(&view);
    snapshot_free(&seal.snapshot);
    vector_free(&seal.objects);
    return error;
}

/* It stops only after a file that got smaller, so that the next sweep gets further. */
static int shrink_file(void *context, const char *name)
{
    const struct leftover *leftover = context;
    int64_t number = name_number(name, LIVE_RING_PREFIX, "");
    bool packs = number >= 0 && number < RING_LIMIT && leftover->has_origin;
    struct stat before;
    struct stat after;
    if (folder_file_status(&leftover->live, name, &before) != 0 ||
        before.st_size <= (off_t)BLOCK_SIZE ||
        (packs ? before.st_size < (off_t)RING_SMALLEST
               : before.st_blocks * S_BLKSIZE < before.st_size))
        return 0;
    if (!packs || pack_ring(leftover, name, (uint64_t)number) != 0)
        free_empty_blocks(&leftover->live, name);
    return clock_monotonic_ns() > leftover->deadline_ns &&
           folder_file_status(&leftover->live, name, &after) == 0 &&
           after.st_blocks < before.st_blocks;
}

/* Returns whether it got to the end. */
static bool shrink(struct leftover *leftover)
{
    if (folder_each(&leftover->live, shrink_file, leftover) != 0)
        return false;
    int fd = folder_open_file(&leftover->live, LIVE_SHRUNK, O_WRONLY | O_CREAT | O_EXCL);
    if (fd >= 0)
        close(fd);
    return true;
}

/* If the path ends on another file system, the trace's is not mounted there for this process. */
static bool leads_to_device(char *path, dev_t device)
{
    struct stat status;
    while (stat(path, &status) < 0) {
        char *slash = strrchr(path, '/');
        if (errno != ENOENT || !slash || !slash[1])
            return false;
        slash[slash == path] = '\0';
    }
    return status.st_dev == device;
}

static void save(const struct trace *trace, const struct folder *live)
{
    if (checkpoint_peek(&trace->folder).has_private ||
        checkpoint_from_live_files(&trace->folder, &trace->process, live,
                                   (struct checkpoint){.is_final = true}) != 0)
        return;
    /* Another machine may have made results without these calls, which must not look finished. */
    folder_remove_file(&trace->folder, PROFILE_FILE);
    live_remove(live);
}

static void save_or_give_up(struct leftover *leftover, int64_t age)
{
    struct trace trace;
    OUT_STRING(ignored, 2);
    int error = trace_peek(&trace, leftover->origin.path, &ignored);
    if (!error && trace.process.id == leftover->id)
        save(&trace, &leftover->live);
    else if ((error == -ENOENT || (!error && trace.process.id)) && age >= GIVE_UP_AFTER_S &&
             leads_to_device(leftover->origin.path, leftover->origin.device))
        live_remove(&leftover->live);
}

/* Returns whether there is nothing more to do for now. */
static bool tend(struct leftover *leftover, dev_t device)
{
    struct folder *live = &leftover->live;
    if (live_find_elsewhere(live, leftover->id) != 0 || live->owner != geteuid() ||
        live_is_running(live))
        return true;
    int64_t age = age_s(live, LIVE_SHRUNK);
    leftover->has_origin = live_read_origin(live, &leftover->origin) == 0;
    if (age >= 0 &&
        (age < SAVE_AFTER_S || !leftover->has_origin || leftover->origin.device != device))
        return true;

    /* A process that is starting fills in its control block only once it has the lock. */
    struct live_view control;
    OUT_STRING(ignored, 2);
    int error = live_view_control(&control, live, leftover->id, &ignored);
    live_view_close(&control);
    if (error == -ENOENT && age_s(live, ".") >= DAY_S)
        live_remove(live);
    int lock = error ? error : live_try_take(live);
    if (lock < 0)
        return true;
    bool is_done = age >= 0 || shrink(leftover);
    if (age >= 0)
        save_or_give_up(leftover, age);
    close(lock);
    return is_done;
}

struct leftover_list {
    struct vector ids;
    uint64_t deadline_ns;
};

static int note_id(void *context, const char *name)
{
    struct leftover_list *listing = context;
    uint64_t id = live_id_in_name(name);
    if (id && vector_append(&listing->ids, &id, sizeof(id)) != 0)
        return -ENOMEM;
    return clock_monotonic_ns() > listing->deadline_ns;
}

bool leftovers_sweep(dev_t device, uint64_t budget_ns)
{
    uint64_t start_ns = clock_monotonic_ns();
    struct leftover leftover = {.deadline_ns = start_ns + budget_ns};
    struct leftover_list listing = {.deadline_ns = start_ns + budget_ns / 2};
    struct folder all;
    if (folder_adopt(&all, LIVE_ELSEWHERE) == 0)
        folder_each(&all, note_id, &listing);
    size_t count = VECTOR_COUNT(listing.ids, uint64_t);
    size_t done = 0;
    /* Each sweep starts somewhere else, so ranks share the work, and none is always left over. */
    for (; done < count && (!done || clock_monotonic_ns() <= leftover.deadline_ns); done++) {
        leftover.id = VECTOR_ITEMS(listing.ids, uint64_t)[(start_ns / 1000 + done) % count];
        if (!tend(&leftover, device))
            break;
    }
    vector_free(&listing.ids);
    return done == count;
}
