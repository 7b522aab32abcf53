/* Tries the places where a folder may have gone. It holds no descriptor that could tell. */
#include "dump/base/moves.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "buffer/clock.h"
#include "buffer/pages.h"
#include "dump/base/out.h"

#define LEVELS_UP_LIMIT 16
#define SIBLING_LIMIT 4096
#define THRIFT 100

/* The one mapping that every process has in its folder, unless its live files are elsewhere. */
#define MAPPED_FILE "/live/control\n"

struct hunt {
    const struct folder *folder;
    struct out path; /* of the place in hand */
    size_t parent_size;
    const char *rest; /* of the old path, below the name that changed */
    size_t siblings;
};

/* A new folder may get the inode of a deleted one, so the witness must be there too. */
static bool is_found(struct hunt *hunt)
{
    struct stat status;
    size_t size = hunt->path.size;
    if (stat(out_string(&hunt->path), &status) < 0 || !folder_is(hunt->folder, &status))
        return false;
    out_format(&hunt->path, "/%s", hunt->folder->witness);
    int fd = open(out_string(&hunt->path), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    hunt->path.size = size;
    if (fd < 0)
        return false;
    bool is_same = file_has_signature(fd, hunt->folder);
    close(fd);
    return is_same;
}

static bool is_at(struct hunt *hunt, const char *path, size_t size)
{
    hunt->path.size = 0;
    out_bytes(&hunt->path, path, size);
    return is_found(hunt);
}

/* The kernel keeps the paths of mapped files up to date. */
static bool find_by_mapping(struct hunt *hunt)
{
    struct vector maps = {0};
    int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    file_read_all(fd, &maps, 64 * MIB);
    close(fd);
    const char *end =
        maps.size ? memmem(maps.data, maps.size, MAPPED_FILE, strlen(MAPPED_FILE)) : NULL;
    bool has_found = false;
    if (end) {
        const char *line = memrchr(maps.data, '\n', (size_t)(end - maps.data));
        const char *path = strchr(line ? line : maps.data, '/');
        size_t size = (size_t)(end - path);
        has_found = is_at(hunt, path, size) || is_at(hunt, path, size + strlen("/live"));
    }
    vector_free(&maps);
    return has_found;
}

/* The working folder moves with whatever is above it, even if another machine renames that. */
static bool find_from_working_folder(struct hunt *hunt)
{
    for (int up = 0; up < LEVELS_UP_LIMIT; up++) {
        for (const char *rest = hunt->folder->path; (rest = strchr(rest, '/')); rest++) {
            hunt->path.size = 0;
            out_text(&hunt->path, ".");
            for (int i = 0; i < up; i++)
                out_text(&hunt->path, "/..");
            out_text(&hunt->path, rest);
            if (is_found(hunt))
                return true;
        }
    }
    return false;
}

static int try_sibling(void *context, const char *name)
{
    struct hunt *hunt = context;
    hunt->path.size = hunt->parent_size;
    out_format(&hunt->path, "%s%s", name, hunt->rest);
    return is_found(hunt) ? 1 : ++hunt->siblings < SIBLING_LIMIT ? 0 : -1;
}

/* Puts each name of the folder that `name` was in into its place in the old path. */
static bool find_among_siblings(struct hunt *hunt, const char *name)
{
    struct folder parent;
    const char *path = hunt->folder->path;
    hunt->path.size = 0;
    out_text(&hunt->path, name == path ? "./" : "");
    out_bytes(&hunt->path, path, (size_t)(name - path));
    hunt->parent_size = hunt->path.size;
    hunt->rest = strchrnul(name, '/');
    return folder_adopt(&parent, out_string(&hunt->path)) == 0 &&
           folder_each(&parent, try_sibling, hunt) > 0;
}

/* Any name on the path may be the one, since a new folder may have taken the old name. */
static bool find_by_new_name(struct hunt *hunt)
{
    const char *path = hunt->folder->path;
    for (const char *name = strchr(path, '\0'); name-- > path && hunt->siblings < SIBLING_LIMIT;)
        if (*name != '/' && (name == path || name[-1] == '/') && find_among_siblings(hunt, name))
            return true;
    return false;
}

/* The host may change its working folder, so an absolute path is better, if it leads there. */
static void make_absolute(struct hunt *hunt, struct folder *folder)
{
    int fd = open(folder->path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return;
    OUT_STRING(link, 32);
    out_format(&link, "/proc/self/fd/%d", fd);
    ssize_t size = readlink(out_string(&link), hunt->path.data, hunt->path.capacity);
    close(fd);
    hunt->path.size = (size_t)GREATER(size, 0);
    if (is_found(hunt))
        memcpy(folder->path, out_string(&hunt->path), hunt->path.size + 1);
}

bool folder_find_again(struct folder *folder)
{
    uint64_t start_ns = clock_monotonic_ns();
    if (start_ns < folder->search_ns)
        return false;
    OUT_STRING(path, PATH_MAX);
    struct hunt hunt = {folder, .path = path};
    if (!find_by_mapping(&hunt) && !find_from_working_folder(&hunt) && !find_by_new_name(&hunt)) {
        folder->search_ns = start_ns + THRIFT * (clock_monotonic_ns() - start_ns);
        return false;
    }
    bool was_absolute = folder->path[0] == '/';
    memcpy(folder->path, out_string(&hunt.path), hunt.path.size + 1);
    if (was_absolute && folder->path[0] != '/')
        make_absolute(&hunt, folder);
    return true;
}
