/* A running process: the devices that it has described, and what its file says of them so far. */
#pragma once

#include "tools/sample/gauge.h"
#include "tools/sample/sheet.h"

struct follower {
    struct follower *next;
    struct process process;
    struct folder live;
    struct live_view control;
    size_t names_size; /* that the control block claimed when it was mapped */
    size_t names_read;
    void *lock; /* a mapping that keeps our lock on the control file, or null */
    struct vector taps;
    struct sheet sheet;
    uint64_t written_ns;
};

/* Null if the trace has no live files that can be read. */
struct follower *follower_open(const char *path);

/* Takes the devices that are new, and says whether there were any. */
bool follower_look(struct follower *follower, struct gauge **gauges);

/* Writes what has changed in the gauges' latest readings. */
void follower_write(struct follower *follower, const struct gauge *gauges, uint64_t interval_ns);

void follower_close(struct follower *follower, struct gauge **gauges);
