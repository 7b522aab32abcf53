/* A consistent private copy of a ring whose owner may be running or dead. */
#pragma once

#include "buffer/ring.h"

#define SNAPSHOT_RECENT_CALLS 8

struct snapshot {
    uint64_t state;
    bool is_addition;
    uint64_t sequence; /* calls before `records` */
    uint64_t position; /* records in `totals`: those before `records`, and `records` */
    uint64_t tid;
    uint64_t threads;
    uint64_t own_ticks;
    enum record_kind record_kind;
    uint64_t spans_asked;
    struct clock_pair clock;
    struct tally totals;
    struct records records; /* not yet spilled */
    struct records open;    /* calls that have not returned, outermost first */
    struct records recent;  /* the owner's last calls, oldest first */
    struct snapshot_storage *storage;
    /* Set by the caller of snapshot_retake() for a ring whose cells do not follow it. */
    const struct tally_cells *cells_apart;
};

/*
 * `size` is how many bytes at `ring` can be read. The ring may be a file from anywhere: one that
 * makes no sense gives -EBADMSG.
 */
int snapshot_take(struct snapshot *snapshot, struct ring *ring, size_t size);

/*
 * The same into a snapshot that is zeroed or was used before, whose memory is kept. `since` is the
 * `state` of an earlier snapshot of this ring, or 0. If no spill lies in between, only the records
 * that are new are taken and counted, and `is_addition` says so.
 */
int snapshot_retake(struct snapshot *snapshot, struct ring *ring, size_t size, uint64_t since);

void snapshot_free(struct snapshot *snapshot);
