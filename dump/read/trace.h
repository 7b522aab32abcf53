/* A trace, opened for reading: finished, killed, damaged or still being written. */
#pragma once

#include "buffer/role.h"
#include "buffer/work_list.h"
#include "dump/format/segments.h"
#include "dump/write/checkpoint_file.h"

/* Limits on what a trace may claim. The others are in format.h, segments.h and names.h. */
#define TRACE_CHUNK_LIMIT (1U << 23)
#define TRACE_KEPT_CALL_LIMIT (1U << 18)

/* The segment number of objects that were made from live files and exist only in memory. */
#define SEGMENT_IN_MEMORY UINT32_MAX

struct trace_function {
    uint32_t name;   /* offsets of text; 0 is the empty text */
    uint32_t symbol; /* the same as `name`, unless that is demangled */
    uint32_t api;
    uint32_t category;
    uint16_t flags; /* that all its calls have */
    uint8_t role;
    uint8_t traits;
};

/* An item, or else a pair. */
struct trace_list {
    struct work_item item;
    uint32_t parts[2]; /* the ids of earlier lists */
    bool is_known;
};

struct trace_chunk {
    struct chunk chunk;
    struct location location;
};

struct trace_ring {
    struct ring_summary summary;
    struct location location;
    uint64_t unfinished; /* calls past its position that never returned */
    struct ring_sums sums;
};

struct trace_bucket {
    uint16_t function;
    uint16_t bucket;
    uint32_t calls;
};

struct thread_call {
    uint64_t ring;
    uint64_t tid;
    struct call call;
};

struct trace {
    struct folder folder;
    char file[NAME_MAX + 1]; /* segment 0 */
    char name[NAME_MAX + 1]; /* the folder's, as valid UTF-8 */
    struct process process;
    struct ending ending;
    struct checkpoint checkpoint; /* or zeroes */
    uint64_t deadline_ns;         /* if not 0, trace_load() gives up then, with -ETIME */
    uint64_t tail_size; /* if not 0, trace_load() reads only this much of each segment's end */

    /* Only the calls that start in this stretch of its own time are read. See narrow.h. */
    bool is_narrowed;
    uint64_t from_ns;
    uint64_t to_ns;           /* the first instant after it */
    uint64_t earlier_work_ns; /* when the devices had done the work of all calls before it */

    bool has_end;
    bool was_paused; /* at some time; otherwise there is one window */
    bool has_live_files;
    bool is_running;
    bool had_private;        /* not all that the process recorded was in live files */
    bool needs_checkpoint;   /* it holds rings that are nowhere else */
    bool ends_at_checkpoint; /* what those rings did afterwards is not known */
    bool has_late_calls; /* made after the files were written, by threads that outlived exit() */
    uint64_t narrowed;   /* a bit for each category of which a filter may have left out calls */
    uint64_t cut_bytes;  /* at the end of segment 0 */
    uint64_t damaged_bytes;
    uint64_t damaged_rings;

    uint64_t calls;
    uint64_t counted_only; /* of those: calls of getters, which are not meant to have a row */
    uint64_t rows;
    uint64_t spans; /* operations whose device time was collected */
    uint64_t span_rows;
    uint64_t spans_asked;
    uint64_t annotations;
    uint64_t annotation_rows;
    uint64_t threads;
    uint64_t contexts;
    uint64_t wall_ns;     /* if the end was not seen, up to the last thing that was */
    uint64_t recorded_ns; /* of that, in windows */
    uint64_t overhead_ns;
    struct clock_pair last_clock;
    struct clock_scale scale;

    struct tally totals;            /* in ticks */
    struct tally span_totals;       /* the same for spans */
    struct tally annotation_totals; /* and for annotations, by their kind */
    struct vector buckets;          /* struct trace_bucket, in the order of the functions' cells */
    struct vector functions;        /* struct trace_function, by id */
    struct vector strings;          /* uint32_t offsets of text, by id */
    struct vector unseen;           /* the same */
    struct vector devices;          /* the same */
    struct vector modules;          /* the same */
    struct vector stacks;           /* the same */
    struct vector labels;           /* the same */
    struct vector timing;           /* the same */
    struct vector lists;            /* struct trace_list, by id */
    struct vector text;
    struct vector chunks; /* struct trace_chunk: those that hold rows of any kind, none twice */
    struct vector rings;  /* struct trace_ring, by number */
    struct vector open;   /* struct thread_call: calls that had not returned, outermost first */
    struct vector open_scopes; /* the same for ranges, models and operators */
    struct vector windows; /* struct period: when recording was on, in order and within `wall_ns` */
    struct vector recent;  /* struct thread_call: each thread's last calls */
    struct vector in_memory; /* objects */
};

/*
 * `path` is a trace's folder or one file. trace_peek() reads the process and no more; trace_load()
 * then reads the rest. On failure `why` holds the cause. Call trace_free() in any case.
 */
int trace_peek(struct trace *trace, const char *path, struct out *why);
int trace_load(struct trace *trace, bool with_live_files, struct out *why);
void trace_free(struct trace *trace);

/* For whoever has finished a trace and loaded it again: removes a checkpoint that adds nothing. */
void trace_drop_checkpoint(const struct trace *trace);

/*
 * Moves the histograms from `totals` to `buckets`, where they take far less memory. Only the sums
 * stay, and nothing more can be folded in.
 */
void trace_compact(struct trace *trace);

/* Memory for reading one object again. Zeroed is ready. */
struct fetcher {
    struct parser parser;
    struct vector bytes;
    bool keeps_file;           /* open until another is wanted, which a host could notice */
    const struct trace *trace; /* of the open file, or null */
    uint32_t segment;
    int fd;
};

int trace_fetch(const struct trace *trace, struct location location, struct fetcher *fetcher,
                msgpack_object *map);
void fetcher_free(struct fetcher *fetcher);

static inline const char *trace_text(const struct trace *trace, uint32_t offset)
{
    return offset ? trace->text.data + offset : "";
}

static inline struct trace_function trace_function(const struct trace *trace, uint64_t id)
{
    return id < VECTOR_COUNT(trace->functions, struct trace_function)
               ? VECTOR_ITEMS(trace->functions, struct trace_function)[id]
               : (struct trace_function){0};
}

static inline const struct trace_list *trace_list(const struct trace *trace, uint64_t id)
{
    static const struct trace_list unknown;
    return id < VECTOR_COUNT(trace->lists, struct trace_list)
               ? VECTOR_ITEMS(trace->lists, struct trace_list) + id
               : &unknown;
}

/* The text with this id in one of the trace's lists, or the empty one. */
static inline const char *trace_listed(const struct trace *trace, const struct vector *list,
                                       uint64_t id)
{
    bool is_known = id < VECTOR_COUNT(*list, uint32_t);
    return trace_text(trace, is_known ? VECTOR_ITEMS(*list, uint32_t)[id] : 0);
}

static inline const char *trace_string(const struct trace *trace, uint64_t id)
{
    return trace_listed(trace, &trace->strings, id);
}

static inline const char *trace_label(const struct trace *trace, uint64_t id)
{
    return trace_listed(trace, &trace->labels, id);
}

/* Nanoseconds since the trace's origin. */
static inline uint64_t trace_time(const struct trace *trace, uint64_t ticks)
{
    return clock_to_ns(trace->scale, ticks - LESSER(ticks, trace->process.origin.ticks));
}

/* Unless someone saw it end, all we know is that the process lived for at least `wall_ns`. */
static inline bool trace_knows_wall(const struct trace *trace)
{
    return trace->is_running || trace->ending.clean || trace->ending.signal != NOT_KNOWN;
}

/* If not, the trace lacks an unknown number of the last calls, and all its counts are "at least".
 */
static inline bool trace_knows_calls(const struct trace *trace)
{
    return (trace->has_end || trace->has_live_files) && !trace->ends_at_checkpoint &&
           !trace->damaged_rings;
}

/* The calls that have no row for want of room, or because of the level. */
static inline uint64_t trace_missing_rows(const struct trace *trace)
{
    return trace->calls - LESSER(trace->rows + trace->counted_only, trace->calls);
}

static inline uint64_t trace_dropped(const struct trace *trace)
{
    return trace->process.level >= LEVEL_CALLS ? trace_missing_rows(trace) : 0;
}

/* Below the level of stacks, they are those of Python. */
static inline uint64_t trace_keeps_stacks(const struct trace *trace)
{
    return trace->process.level == LEVEL_STACKS || trace->stacks.size;
}

/* Kernels, copies and fills whose device time was wanted and never came. */
static inline uint64_t trace_uncollected(const struct trace *trace)
{
    return trace->spans_asked - LESSER(trace->spans, trace->spans_asked);
}

/* Whether CUPTI has given device times. `why_not` gets the reason for those that it has not. */
bool trace_has_tracer(const struct trace *trace, const char **why_not);

/* Parts of trace_load(). The checkpoint is the end of `in_memory`, from `offset` on. */
int trace_visit(void *context, const msgpack_object *map, struct location location);
int trace_scan_checkpoint(struct trace *trace, size_t offset);
int trace_read_names(struct trace *trace, const msgpack_object *map);
int trace_reconcile(struct trace *trace);
