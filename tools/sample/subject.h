/* One process whose Python is sampled, with its samples so far in bounded memory. */
#pragma once

#include "tools/sample/host_samples.h"
#include "tools/sample/remote.h"

struct subject {
    pid_t pid;
    uintptr_t directory; /* or 0 */
    uint64_t trace_id;   /* as its directory had it last, or 0 */
    bool has_threads;
    bool has_ended; /* and its samples wait for its trace to be found */
    uint64_t found_ns;
    uint64_t looked_ns;
    uint64_t due_ns;

    struct folder *folder; /* once its trace is known */
    uint64_t write_due_ns;
    bool has_changed;

    struct host_samples samples;
    struct set texts;
    struct map places;
    struct vector quiet; /* struct quiet_thread, by their places in the directory */
    unsigned thinnings;
};

/* What all subjects share. */
struct sampling {
    struct map owners;
    uint64_t quiet_ticks; /* a thread whose last call is older is sampled */
    unsigned short random[3];
};

/* False if the process has ended, or has become another program. */
bool subject_look(struct subject *subject, struct sampling *sampling);

void subject_write(struct subject *subject);
void subject_free(struct subject *subject);
