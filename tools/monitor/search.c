/* A folder that is known costs no system call beyond the listing that it is in. */
#include "tools/monitor/search.h"

#include <dirent.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tools/base/messages.h"
#include "tools/base/timing.h"

#define SEARCH_DEPTH 3
#define THRIFT 400
#define LONGEST_PAUSE_NS 5000000000U

/* A trace file that has no process in it for this long never will. */
#define YOUTH_S 2

/* Returns whether it has dealt with the trace for good. */
static bool take_trace(struct monitor_search *search, const char *path, const struct stat *file)
{
    struct trace trace;
    OUT_STRING(why, MESSAGE_SIZE);
    uint64_t start_ns = timing_read_ns(CLOCK_THREAD_CPUTIME_ID);
    bool is_read = trace_peek(&trace, path, &why) == 0;
    bool is_young =
        labs(time(NULL) - file->st_mtime) <= YOUTH_S && (!is_read || !trace.process.pid);
    if (is_read && !is_young)
        search->found(search->context, &trace);
    if (!is_read && !is_young && !search->is_quiet)
        say("skipping %s: %s", path, out_string(&why));
    search->unreadable += !is_read && !is_young;
    search->is_pending |= is_young;
    search->peeking_ns += timing_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    return !is_young;
}

/* The inode tells a folder from an earlier one of the same name. */
static bool visit_if_trace(struct monitor_search *search, const char *path, ino_t inode)
{
    OUT_STRING(key, PATH_MAX + NUMBER_ROOM);
    OUT_STRING(file, PATH_MAX + NUMBER_ROOM);
    out_format(&key, "%lx %s", inode, path);
    out_string(&key);
    out_format(&file, "%s/" TRACE_FILE, path);
    bool is_known = set_find(&search->known, key.data, key.size + 1);
    struct stat status;
    if (!is_known && stat(out_string(&file), &status) < 0)
        return false;
    if (!set_find(&search->seen, key.data, key.size + 1) &&
        (is_known || take_trace(search, path, &status)))
        set_text(&search->seen, key.data);
    return true;
}

static void walk(struct monitor_search *search, const char *path, int depth)
{
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (entry->d_name[0] == '.' || entry->d_type == DT_REG)
            continue;
        OUT_STRING(inner, PATH_MAX);
        out_format(&inner, "%s%s%s", path, strchr(path, '\0')[-1] == '/' ? "" : "/", entry->d_name);
        if (!visit_if_trace(search, out_string(&inner), entry->d_ino) && depth > 1)
            walk(search, inner.data, depth - 1);
    }
    if (folder)
        closedir(folder);
}

void search_pass(struct monitor_search *search, bool insists)
{
    if (!insists && clock_monotonic_ns() < search->due_ns)
        return;
    uint64_t start_ns = timing_read_ns(CLOCK_THREAD_CPUTIME_ID);
    search->peeking_ns = 0;
    search->is_pending = false;
    if (search->path && !(search->is_one_trace = visit_if_trace(search, search->path, 0)))
        walk(search, search->path, SEARCH_DEPTH);
    glob_t folders = {0};
    if (search->pattern && glob(search->pattern, GLOB_ONLYDIR, NULL, &folders) == 0)
        for (size_t i = 0; i < folders.gl_pathc; i++)
            walk(search, folders.gl_pathv[i], 1);
    globfree(&folders);
    set_free(&search->known);
    search->known = search->seen;
    search->seen = (struct set){0};
    uint64_t cost_ns = timing_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns - search->peeking_ns;
    search->due_ns = clock_monotonic_ns() + LESSER(THRIFT * cost_ns, LONGEST_PAUSE_NS);
}

void search_free(struct monitor_search *search)
{
    set_free(&search->known);
}
