/* Looks at a process's parent and at what its children left behind. */
#include "preload/session/job.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "preload/base/raw_call.h"
#include "preload/options/output_pattern.h"
#include "preload/session/config.h"
#include "preload/session/session.h"

/* Files are stamped by a clock that advances in ticks. */
#define STAMP_LAG_NS 20000000U

static pid_t loaded_in;

__attribute__((constructor)) static void note_process(void)
{
    loaded_in = (pid_t)raw_call(SYS_getpid, 0, 0, 0, 0);
}

bool job_is_forked_copy(void)
{
    return getpid() != loaded_in;
}

static bool is_parent_profiled(void)
{
    OUT_STRING(path, 64);
    out_format(&path, "/proc/%d/maps", getppid());
    int fd = open(out_string(&path), O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    static const char name[] = "libacceltap";
    struct vector maps = {0};
    bool is_profiled =
        file_read_all(fd, &maps, SIZE_MAX) == 0 && memmem(maps.data, maps.size, name, strlen(name));
    vector_free(&maps);
    close(fd);
    return is_profiled;
}

/* `own` names our trace, or is empty. A forked copy's name differs only after the last dash. */
static int is_new_trace(void *own, const char *name)
{
    const char *dash = strrchr(own, '-');
    if (strncmp(name, "acceltap-", strlen("acceltap-")) != 0 ||
        (dash && strncmp(name, own, (size_t)(dash + 1 - (const char *)own)) == 0))
        return false;
    OUT_STRING(path, PATH_MAX);
    out_format(&path, "%s/%s/trace.msgpack", session->output, name);
    struct stat file;
    if (stat(out_string(&path), &file) != 0)
        return false;
    uint64_t written = (uint64_t)file.st_mtim.tv_sec * 1000000000U + (uint64_t)file.st_mtim.tv_nsec;
    return written + STAMP_LAG_NS >= session->process.origin.unix_ns;
}

static bool had_children(void)
{
    struct rusage children;
    return getrusage(RUSAGE_CHILDREN, &children) == 0 && children.ru_maxrss;
}

bool job_was_launcher(void)
{
    char *slash = strrchr(session->folder.path, '/');
    struct folder output;
    return had_children() && folder_adopt(&output, session->output) == 0 &&
           folder_each(&output, is_new_trace, slash ? slash + 1 : session->folder.path);
}

bool job_has_others(void)
{
    return session->process.rank != NOT_KNOWN || job_is_forked_copy() || is_parent_profiled() ||
           job_was_launcher();
}

bool job_ends_without_trace(void)
{
    OUT_STRING(folders, PATH_MAX);
    bool may_be_elsewhere = output_pattern_glob(&folders, config.options.output) && had_children();
    return !may_be_elsewhere && !is_parent_profiled() && !job_was_launcher();
}
