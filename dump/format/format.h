/* The kinds of object in a trace, each written and read here. See docs/trace-format.md. */
#pragma once

#include "buffer/names.h"
#include "buffer/snapshot.h"
#include "buffer/switches.h"
#include "dump/base/words.h"
#include "dump/format/object.h"

#define TRACE_FILE "trace.msgpack"
#define SAMPLES_FILE "samples.csv" /* beside it; see tools/sample/ */
#define SEGMENT_PREFIX "trace."
#define SEGMENT_SUFFIX ".msgpack"

/* A ring's number and a call's position in it share one 64-bit key. */
#define RING_LIMIT 65535
#define SEQUENCE_BITS 48

#define NOT_KNOWN UINT64_MAX

struct process {
    uint64_t id;
    uint64_t version;
    char run[128];
    char program[256];
    char host[128];
    uint64_t pid;
    uint64_t rank;    /* or NOT_KNOWN */
    uint64_t ranks;   /* in its job, or 0 */
    uint64_t starter; /* the pid of its `acceltap run`, or else its process group, or 0 */
    enum level level;
    enum csv csv;
    bool device_time;
    char step_mark[STEP_MARK_SIZE];
    uint64_t max_size; /* 0 for no bound */
    enum keep keep;
    bool live_is_elsewhere;
    uint64_t cores; /* that it could run on, or NOT_KNOWN */
    bool has_facts; /* see dump/read/legacy.h */
    uint64_t floor_ticks;
    struct clock_pair origin;
};

struct chunk {
    uint64_t ring;
    uint64_t sequence;
    uint64_t calls;
    uint64_t earliest;
    bool has_rows;                /* false for calls that only count towards the totals */
    enum record_kind record_kind; /* `calls` counts its records of any kind */
};

/* A ring object without its cells and calls. */
struct ring_summary {
    uint64_t ring;
    uint64_t position;
    uint64_t tid;
    uint64_t threads;
    uint64_t own_ticks;
    enum record_kind record_kind;
    uint64_t spans_asked;
};

/* How a process ended. */
struct ending {
    bool clean;
    uint64_t status;  /* or NOT_KNOWN */
    uint64_t signal;  /* or NOT_KNOWN */
    uint64_t wall_ns; /* or NOT_KNOWN */
};

#define ENDING_UNKNOWN ((struct ending){false, NOT_KNOWN, NOT_KNOWN, NOT_KNOWN})

int format_write_process(struct vector *bytes, const struct process *process);
void format_read_process(const msgpack_object *map, struct process *process);

int format_write_names(struct vector *bytes, struct name_list names);

/* Writes nothing if there is no call among the records. Fills in `calls` and `earliest`. */
int format_write_chunk(struct vector *bytes, struct chunk *chunk, struct records records,
                       struct clock_pair clock);
int format_read_chunk(const msgpack_object *map, struct chunk *chunk);

int format_write_ring(struct vector *bytes, uint64_t ring, const struct snapshot *snapshot);
int format_read_ring(const msgpack_object *map, struct ring_summary *summary);

struct ring_sums {
    uint64_t ticks; /* in the ring's calls, counting nested ones once */
    uint64_t counted_only;
};

struct ring_sums format_read_cells(const msgpack_object *map, struct tally *into);

/* What an object holds if it is a chunk, or a ring; otherwise -1. */
int format_chunk_record_kind(const msgpack_object *map);
int format_ring_record_kind(const msgpack_object *map);

/* Writes nothing if recording was on throughout. The reader gives struct period, in ns since the
 * origin. */
int format_write_windows(struct vector *bytes, const struct switches *switches, uint64_t origin_ns);
int format_read_windows(const msgpack_object *map, struct vector *windows);

/* Writes nothing if no category was narrowed. */
int format_write_filter(struct vector *bytes, const struct switches *switches);

int format_write_counts(struct vector *bytes, uint64_t contexts);

/* `clock` may be zero. */
int format_write_end(struct vector *bytes, const struct ending *ending, struct clock_pair clock);
void format_read_end(const msgpack_object *map, struct ending *ending);
