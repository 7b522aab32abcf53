/* Goes by the start that a trace records, as `recover`, `run` and copying all change its date. */
#include "tools/input/newest.h"

#include <glob.h>
#include <libgen.h>
#include <stdlib.h>

#include "dump/read/trace.h"
#include "dump/write/live.h"
#include "tools/base/messages.h"

/* Larger for the trace that is to be preferred, and 0 for one that cannot be read. */
static uint128 merit_of(const char *path, bool prefers_running)
{
    struct trace trace;
    struct folder live;
    OUT_STRING(why, MESSAGE_SIZE);
    if (trace_peek(&trace, path, &why) != 0)
        return 0;
    bool comes_first = prefers_running && live_find(&live, &trace.folder, &trace.process) == 0 &&
                       live_is_running(&live);
    return (uint128)comes_first << 64 | trace.process.origin.unix_ns;
}

static bool holds_traces(const glob_t *found, const char *folder, size_t length)
{
    for (char **path = found->gl_pathv; *path; path++)
        if (strncmp(*path, folder, length) == 0 && strrchr(*path, '/') == *path + length)
            return true;
    return false;
}

/* A run may span the folders under one, as after -o 'out/%h'. */
static char *folder_of_run(const glob_t *found, const char *trace)
{
    const char *last = strrchr(trace, '/');
    if (!last)
        return strdup(".");
    size_t top = strcspn(trace, "/");
    return strndup(trace, holds_traces(found, trace, top) ? (size_t)(last - trace) : top);
}

char *newest_run(bool prefers_running)
{
    glob_t found;
    glob("acceltap-*/" TRACE_FILE, 0, NULL, &found);
    glob("*/acceltap-*/" TRACE_FILE, GLOB_APPEND, NULL, &found);
    glob("*/*/acceltap-*/" TRACE_FILE, GLOB_APPEND, NULL, &found);
    const char *newest = NULL;
    uint128 best = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *trace = dirname(found.gl_pathv[i]);
        uint128 merit = merit_of(trace, prefers_running);
        if (merit >= best) {
            newest = trace;
            best = merit;
        }
    }
    char *folder = newest ? must_have(folder_of_run(&found, newest)) : NULL;
    globfree(&found);
    return folder;
}
