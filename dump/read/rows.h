/*
 * Every call of one or more traces, in order of start, on one time axis.
 *
 * Records are stored as calls end, so a chunk is opened at its earliest start and closed after its
 * last. Memory follows the threads and the nesting at one instant, not the length of the trace.
 */
#pragma once

#include "dump/read/trace.h"

struct row {
    const struct trace *trace;
    uint64_t tid;
    uint64_t start_ns; /* since the earliest origin among the traces */
    uint64_t duration_ns;
    struct call call;
};

/* Its thread was still inside it when the trace ended. */
ALWAYS_INLINE bool row_is_running(const struct row *row)
{
    return call_is(&row->call, FLAG_UNFINISHED) && !call_is(&row->call, FLAG_ABANDONED);
}

/* What a launch, copy or fill is called: its kernel, or else its function. */
static inline const char *row_work_name(const struct row *row)
{
    const char *kernel = trace_string(row->trace, call_get(&row->call, FIELD_KERNEL, 0));
    return *kernel ? kernel
                   : trace_text(row->trace, trace_function(row->trace, row->call.function).name);
}

/* Told how far long work has come. The last call has no label. */
typedef void progress_function(const char *label, uint64_t done, uint64_t total);

struct rows {
    const struct trace *traces;
    size_t trace_count;
    uint64_t origin_unix_ns;
    progress_function *progress;
    uint64_t done;
    uint64_t total;

    struct vector waiting; /* struct pair: chunks by earliest start */
    size_t next_waiting;
    struct vector heap;  /* struct pair: open chunks by next start */
    struct vector spare; /* cursors to use again */
    uint64_t open_bytes;
    struct fetcher fetcher;
    struct vector scratch;
    int error;
    struct row row;
};

uint64_t traces_origin_unix_ns(const struct trace *traces, size_t count);

/* Where the trace's own time zero lies on an axis with that origin. */
static inline uint64_t trace_offset_ns(const struct trace *trace, uint64_t origin_unix_ns)
{
    return trace->process.origin.unix_ns - origin_unix_ns;
}

/* `progress` may be null. Errors show at rows_close(). */
void rows_open(struct rows *rows, const struct trace *traces, size_t count,
               progress_function *progress);

/* The same for other records, such as the spans that timed_rows.h joins to their calls. */
void rows_open_record_kind(struct rows *rows, const struct trace *traces, size_t count,
                           enum record_kind record_kind);

/* Valid until the next call. Null at the end, or after an error. */
const struct row *rows_next(struct rows *rows);

int rows_close(struct rows *rows);
