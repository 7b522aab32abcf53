/* Finds traces as they appear, each once. */
#pragma once

#include "dump/read/trace.h"
#include "tools/base/containers.h"

/* Start with the first five members. */
struct monitor_search {
    const char *path;    /* a trace, or a folder that has some within three levels; or null */
    const char *pattern; /* a glob for folders that hold traces directly; or null */
    bool is_quiet;
    void (*found)(void *context, const struct trace *peeked);
    void *context;

    struct set known; /* the folders that held a trace at the last pass */
    struct set seen;
    bool is_one_trace;
    bool is_pending; /* a trace was too young to be read */
    uint64_t unreadable;
    uint64_t peeking_ns;
    uint64_t due_ns;
};

/* Unless it `insists`, it skips passes so that a large folder takes little of a core. */
void search_pass(struct monitor_search *search, bool insists);
void search_free(struct monitor_search *search);
