/* Turns what is still in rings into trace objects, after which the live files are not needed. */
#pragma once

#include "dump/write/live.h"
#include "dump/write/writer.h"

/* Sealing twice, or after a spill that a kill cut short, is harmless: readers count a call once. */
struct seal {
    const struct process *process;
    struct name_list names;
    bool is_full;          /* the trace takes no more rows */
    struct writer *writer; /* takes the chunks; if null, they go into `objects` too */
    struct vector objects; /* the rest, for the caller to append or to read */
    uint64_t size_limit;   /* of `objects`, past which chunks are dropped; or 0 */
    int chunk_error;       /* why a chunk was dropped */
    uint64_t damaged_rings;
    struct snapshot snapshot; /* its memory serves one ring after another */
    bool has_records;         /* some call, open or not, or some annotation that is over */
};

int seal_ring(struct seal *seal, uint64_t number, struct ring *ring, size_t size);

/* Adds a chunk that is packed already, as far as the level, the bound and the disk allow. */
int seal_chunk(struct seal *seal, const struct vector *chunk);

/* Adds the windows, after running the timers on a copy. */
int seal_switches(struct seal *seal, const struct switches *switches);

/* Adds the process, its names and its counts, after the last ring. */
int seal_process(struct seal *seal, uint64_t contexts);

/* Does all of that for the live files of another process. */
int seal_live_files(struct seal *seal, const struct folder *live, const struct live_view *control);
