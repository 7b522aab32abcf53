/* The stages that fill a batch and resolve it. Each keeps what it must know of earlier batches. */
#pragma once

#include "dump/read/calls.h"
#include "tools/stream/analysis.h"

/* Few enough to stay in a core's cache, and enough to be worth a change of turns. */
#define BATCH_SIZE 4096

/* source.c: merges calls, spans and annotations. */
struct batch_source {
    struct timed_rows calls;
    struct annotations annotations;
    struct part *part;
    const struct annotation *annotation; /* the next */
    struct timed_row row;                /* read, and not yet given out, if `has_row` */
    bool has_row;
    bool has_ended;
    bool keeps_records;
    struct vector ends; /* a heap of {end in ns, struct open_scope *} */
    struct open_scope *spare;
    struct vector scopes; /* struct thread_scopes, by thread */
    struct recent_thread {
        uint64_t key;
        struct operation blank; /* how each of its operations begins */
        struct clock_scale scale;
        size_t function_count;
    } recent_threads[256]; /* only saves working these out again */
};

void source_open(struct batch_source *source, struct part *part, unsigned needs);

/* With `stops`, and after the end, the batch is empty and the last. */
void source_fill(struct batch_source *source, struct batch *batch, struct chunk_reader *reader,
                 bool stops);

/* As rows_read_ahead(). */
bool source_read_ahead(struct batch_source *source, struct chunk_reader *reader);

/* Returns an error in reading. */
int source_close(struct batch_source *source);

/* lanes.c. Set `part`. */
#define LANES_STREAM_BITS 10

struct lanes {
    struct part *part;
    struct vector threads; /* pointers, by number */
    struct batch *batch;
    bool has_had_helper;
    size_t seen; /* of its operations */
    struct fed_stream {
        struct pair key;
        struct lane_thread *thread;    /* that launched on it last, */
        struct lane_thread *earlier;   /* and the one before that, or null */
    } streams[1 << LANES_STREAM_BITS]; /* a later stream may take an earlier one's place */
};

void lanes_resolve(struct lanes *lanes, struct batch *batch);
void lanes_free(struct lanes *lanes);

/* nesting.c. Set `part`. */
struct nesting {
    struct part *part;
    struct vector threads;
    struct vector processes;
    size_t open_calls; /* of all threads */
};

void nesting_resolve(struct nesting *nesting, struct batch *batch);
void nesting_free(struct nesting *nesting);

/* waits.c. Set `part`. */
struct waits {
    struct part *part;
    struct vector queues; /* by process, a vector by device and family */
};

void waits_resolve(struct waits *waits, struct batch *batch);
void waits_free(struct waits *waits);

/* stalls.c. Set `part`. */
struct stalls {
    struct part *part;
    struct vector backlogs;    /* by process */
    struct vector launched_in; /* by work: the last process that had it, plus one */
};

void stalls_resolve(struct stalls *stalls, struct batch *batch);
void stalls_free(struct stalls *stalls);

/* joining.c */
struct joining {
    struct vector threads;
    size_t held;
    struct joined_call *spare;
};

void joining_resolve(struct joining *joining, struct batch *batch);
void joining_free(struct joining *joining);
