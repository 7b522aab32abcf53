/*
 * Every record of one kind in one or more traces, in order of start, on one time axis.
 *
 * Records are stored as calls end, so a chunk is opened at its earliest start and closed after its
 * last. Memory follows the threads and the nesting at one instant, not the length of the trace.
 *
 * One thread at a time takes rows. Meanwhile any others may call rows_read_ahead().
 */
#pragma once

#include <stdatomic.h>

#include "dump/read/cursor.h"

/* Told how far long work has come. The last call has no label. */
typedef void progress_function(const char *label, uint64_t done, uint64_t total);

/* The traces to read together. */
struct trace_set {
    const struct trace *traces;
    const size_t *chosen; /* their places in `traces`, or null for the first ones */
    size_t count;
    uint64_t origin_unix_ns;     /* of the time axis */
    progress_function *progress; /* or null */
};

uint64_t traces_origin_unix_ns(const struct trace *traces, size_t count);

/* All of them, with times that count from the earliest origin. */
static inline struct trace_set trace_set_of(const struct trace *traces, size_t count,
                                            progress_function *progress)
{
    return (struct trace_set){traces, NULL, count, traces_origin_unix_ns(traces, count), progress};
}

static inline const struct trace *trace_set_at(const struct trace_set *set, size_t number)
{
    return &set->traces[set->chosen ? set->chosen[number] : number];
}

/* Where the trace's own time zero lies on an axis with that origin. */
static inline uint64_t trace_offset_ns(const struct trace *trace, uint64_t origin_unix_ns)
{
    return trace->process.origin.unix_ns - origin_unix_ns;
}

struct stored_row {
    const uint64_t *record; /* with room after it for record_copy() */
    const struct trace *trace;
    uint64_t start_ns;
    uint32_t tid;
    uint32_t number; /* of the trace in its set */
};

/* The same with every field at hand. */
struct row {
    const struct trace *trace;
    uint64_t tid;
    uint64_t start_ns;
    uint64_t duration_ns;
    struct call call;
};

ALWAYS_INLINE void row_unpack(struct row *row, const struct stored_row *stored)
{
    record_read(stored->record, &row->call);
    row->trace = stored->trace;
    row->tid = stored->tid;
    row->start_ns = stored->start_ns;
    row->duration_ns = clock_to_ns(stored->trace->scale, row->call.duration);
}

ALWAYS_INLINE uint64_t row_end_ns(const struct row *row)
{
    return row->start_ns +
           (LIKELY(!call_has(&row->call, FIELD_OWN_INSIDE))
                ? row->duration_ns
                : clock_to_ns(row->trace->scale, call_end(&row->call) - row->call.start));
}

/* Its thread was still inside it when the trace ended. */
ALWAYS_INLINE bool flags_say_running(uint64_t flags)
{
    return (flags & (FLAG_UNFINISHED | FLAG_ABANDONED)) == FLAG_UNFINISHED;
}

ALWAYS_INLINE bool row_is_running(const struct row *row)
{
    return flags_say_running(call_get(&row->call, FIELD_FLAGS, 0));
}

/* What a launch, copy or fill is called: its kernel, or else its function. */
static inline const char *trace_work_name(const struct trace *trace, uint64_t function,
                                          uint64_t kernel)
{
    const char *name = trace_string(trace, kernel);
    return *name ? name : trace_text(trace, trace_function(trace, function).name);
}

#define ROWS_AHEAD 2

struct rows {
    struct chunk_cursor *top; /* has given the last row; or null */
    uint64_t bound_ns;        /* before this, no other chunk has a row */
    struct vector heap;       /* struct pair: open chunks by next start */
    size_t opened;
    uint64_t open_bytes;
    uint64_t done;
    uint64_t total;
    struct chunk_reader *reader; /* `own_reader`, unless the taker puts its own here */
    struct chunk_reader own_reader;
    int error;

    _Alignas(64) struct trace_set set;
    struct vector waiting; /* struct pair: chunks by earliest start. It never changes. */
    _Atomic size_t taken;  /* of those: opened, or being read ahead */
    _Atomic size_t limit;  /* up to which they may be taken */
    _Atomic enum cursor_fit fit;
    struct spare_cursors spares;
    struct chunk_ahead {
        atomic_bool is_ready;
        int error;
        struct chunk_cursor *cursor;
    } ahead[ROWS_AHEAD];
};

/* Errors show at rows_close(). */
void rows_open(struct rows *rows, const struct trace_set *set, enum record_kind kind);
int rows_close(struct rows *rows);

/* Unpacks a chunk that will soon be needed. False if there is none. */
bool rows_read_ahead(struct rows *rows, struct chunk_reader *reader);

/* The part of rows_next() that goes on to another chunk. */
struct chunk_cursor *rows_turn(struct rows *rows);

/* The record is valid until the next call. False at the end, or after an error. */
ALWAYS_INLINE bool rows_next(struct rows *rows, struct stored_row *row)
{
    struct chunk_cursor *cursor = rows->top;
    if (!(cursor && (++cursor->next)->key < rows->bound_ns) && !(cursor = rows_turn(rows)))
        return false;
    struct pair call = *cursor->next;
    /* Another core may have unpacked them. */
    __builtin_prefetch((const void *)((uintptr_t)(cursor->words + (uint32_t)call.value) + 2 * KIB));
    __builtin_prefetch((const void *)((uintptr_t)cursor->next + 512));
    *row = (struct stored_row){cursor->words + (uint32_t)call.value, cursor->trace, call.key,
                               (uint32_t)(call.value >> 32), (uint32_t)cursor->number};
    return true;
}
