/* Every call of one or more traces in order of start, each with what the device did for it. */
#pragma once

#include "dump/read/rows.h"

struct timed_row {
    const struct row *row;
    /*
     * The row's number in calls.csv. It is 0 for a span whose call has no row: `row` then has the
     * call's start, thread, function, bytes, kernel, direction, stream and device, and no duration.
     */
    uint64_t id;
    bool has_span;
    uint64_t span_start_ns; /* never before the call's */
    uint64_t span_ns;
};

struct timed_rows {
    struct rows calls;
    struct rows spans;
    const struct row *call; /* read, and not yet given out */
    const struct row *span;
    struct vector held; /* struct row: spans whose calls start no later than `call` */
    uint64_t last_id;
    struct row orphan;
    struct timed_row timed;
};

/* As rows_open(), rows_next() and rows_close(). */
void timed_rows_open(struct timed_rows *rows, const struct trace *traces, size_t count,
                     progress_function *progress);
const struct timed_row *timed_rows_join(struct timed_rows *rows);
int timed_rows_close(struct timed_rows *rows);

ALWAYS_INLINE const struct timed_row *timed_rows_next(struct timed_rows *rows)
{
    if (rows->span || rows->held.size || rows->call)
        return timed_rows_join(rows);
    rows->timed = (struct timed_row){.row = rows_next(&rows->calls), .id = ++rows->last_id};
    return rows->timed.row ? &rows->timed : NULL;
}
