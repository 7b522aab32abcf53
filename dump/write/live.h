/*
 * The live files: a process's rings and names, in shared mappings, so that they outlast a kill and
 * can be read from outside. They exist until the trace is finished.
 */
#pragma once

#include "dump/base/area.h"
#include "dump/base/out.h"
#include "dump/format/format.h"

/* Goes up with any change to struct control, struct switches, struct ring or struct name. */
#define LIVE_LAYOUT 6
#define LIVE_OLDEST_LAYOUT 5 /* that can be read */

#define LIVE_CONTROL "control"
#define LIVE_SWITCHES "switches"
#define LIVE_RING_PREFIX "ring."

/* Where they go if the trace's folder is not safe to map, and the further files that are there. */
#define LIVE_ELSEWHERE "/dev/shm"
#define LIVE_ORIGIN "origin"
#define LIVE_SHRUNK "shrunk" /* see leftovers.h */
#define LIVE_PARTIAL "partial"

/* Written by the process alone, which holds a lock on this file for as long as it lives. */
struct control {
    /* These three never move, so that any release can name the one that wrote the file. */
    char magic[8];
    uint64_t layout;
    char release[32];

    uint64_t trace_id;
    _Atomic uint64_t contexts;
    _Atomic uint32_t is_full;     /* the trace is at its bound, and takes no more rows */
    _Atomic uint32_t has_private; /* some rings, cells or names are not in the live files */
    _Atomic uint64_t names_size;
    char names[];
};

#define CONTROL_SIZE (sizeof(struct control) + NAMES_MAX_SIZE)

/* Makes the folder for live files: inside the trace if that is safe to map, else in /dev/shm. */
int live_create(struct folder *live, const struct folder *trace, struct process *process);
int live_find(struct folder *live, const struct folder *trace, const struct process *process);

/* For live files in LIVE_ELSEWHERE. The id is 0 for a name that is not one of their folders'. */
uint64_t live_id_in_name(const char *name);
int live_find_elsewhere(struct folder *live, uint64_t trace_id);

/* Where their trace was made. The file ends with the path. */
struct live_origin {
    uint64_t device;
    uint64_t level;
    char path[PATH_MAX];
};

int live_read_origin(const struct folder *live, struct live_origin *origin);

/* Shares, fills in and locks the control block. It is usable even if this fails. */
int live_start_control(struct area *control, struct folder *live, uint64_t trace_id);

/* Frees the disk space that was set aside for the totals. */
void live_release_reserve(const struct folder *live);
void live_remove(const struct folder *live);

/* Another process's live file, mapped for reading. */
struct live_view {
    void *memory;
    size_t size;
};

int live_view_open(struct live_view *view, const struct folder *live, const char *name);
void live_view_close(struct live_view *view);

/* A dead process's ring may have been replaced by its trace objects, which are smaller. */
static inline bool live_ring_is_packed(const struct live_view *ring)
{
    return ring->size >= FRAME_HEAD_SIZE && ring->size < RING_SMALLEST && frame_size(ring->memory);
}

/* Also checks that the block is this trace's. -EPROTO, and `why`, if another release wrote it. */
int live_view_control(struct live_view *view, const struct folder *live, uint64_t trace_id,
                      struct out *why);

/* The struct switches of a control block that live_view_control() has accepted. */
int live_view_switches(struct live_view *view, const struct folder *live, uint64_t trace_id,
                       bool to_change);

struct name_list live_names(const struct live_view *control);

bool live_is_running(const struct folder *live);

/* Returns a descriptor that keeps others from finishing the trace, or -EBUSY. */
int live_try_take(const struct folder *live);

/* The same, but it waits a little for a lock that is not the process's own. */
int live_take(const struct folder *live);
