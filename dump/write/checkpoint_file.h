/*
 * A checkpoint: a copy of what is in a process's rings, in its trace's folder, for when the live
 * files are lost. Each one replaces the last, so the trace does not grow, and the process and
 * `acceltap run` may both write one at any time.
 */
#pragma once

#include "dump/write/seal.h"

#define CHECKPOINT_FILE "checkpoint.msgpack"

/* A call just misses one checkpoint, and the next call comes just before the next is due: 5 s. */
#define CHECKPOINT_INTERVAL_NS 2500000000U

/* The file's first object. */
struct checkpoint {
    struct clock_pair clock;
    bool has_private; /* it holds rings or names that the live files lack */
    bool is_final;    /* it was made after the process's death, so it lacks nothing */
};

/* Starts a seal that has no writer, and bounds its rows. The rings go in next. */
int checkpoint_begin(struct seal *seal, const struct folder *trace, struct checkpoint checkpoint);

/* Puts a whole seal in place. */
int checkpoint_write(const struct seal *seal, const struct folder *trace);

/* Does both for another process. -ESTALE if its live files vanish meanwhile. */
int checkpoint_from_live_files(const struct folder *trace, const struct process *process,
                               const struct folder *live, struct checkpoint checkpoint);

/* The first object alone, or zeroes. */
struct checkpoint checkpoint_peek(const struct folder *trace);

/* Whether the object is a checkpoint's first. */
bool checkpoint_parse(const msgpack_object *map, struct checkpoint *checkpoint);

/* Adds the file's objects to `objects`, if there is one. They would not outlast the next. */
int checkpoint_read(const struct folder *trace, struct vector *objects);

/* Once the trace itself has all rings. */
void checkpoint_remove(const struct folder *trace);
