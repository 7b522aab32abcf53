/* Every call of one or more traces in order of start, each with what the devices did for it. */
#pragma once

#include "dump/read/rows.h"

/* One kernel, copy or fill as it ran. */
struct timed_work {
    uint64_t start_ns; /* never before its call's */
    uint64_t duration_ns;
    uint64_t work[2]; /* as the first work words of a call */
};

struct timed_row {
    struct stored_row stored;
    /*
     * The row's number in calls.csv. It is 0 for spans whose call has no row: the record then has
     * the call's start and function, the first span's work, and no duration.
     */
    uint64_t id;
};

/* A span whose call may still come, because another starts in the same nanosecond. */
struct held_span {
    struct stored_row stored;
    uint64_t record[RECORD_MAX_WORDS];
};

struct timed_rows {
    struct rows calls;
    struct rows spans;
    struct stored_row call; /* read, and not yet given out, if `has_call` */
    struct stored_row span; /* the next, or one that starts at UINT64_MAX */
    bool has_call;
    struct vector held; /* struct held_span */
    uint64_t last_id;
    uint64_t orphan[RECORD_MAX_WORDS];
    struct vector work; /* struct timed_work: each row adds its own, and the caller empties it */
    int error;
};

/* As rows_open(), rows_next() and rows_close(). */
void timed_rows_open(struct timed_rows *rows, const struct trace_set *set, bool wants_spans);
bool timed_rows_join(struct timed_rows *rows, struct timed_row *row);
int timed_rows_close(struct timed_rows *rows);

ALWAYS_INLINE bool timed_rows_next(struct timed_rows *rows, struct timed_row *row)
{
    if (UNLIKELY(rows->has_call) || UNLIKELY(!rows_next(&rows->calls, &row->stored)))
        return timed_rows_join(rows, row);
    if (row->stored.start_ns < rows->span.start_ns && !rows->held.size) {
        row->id = ++rows->last_id;
        return true;
    }
    rows->call = row->stored;
    rows->has_call = true;
    return timed_rows_join(rows, row);
}

/* Makes a call's row describe one of its spans. */
static inline void row_take_work(struct row *row, const uint64_t work[2])
{
    row->call.work.words[0] = work[0];
    row->call.work.words[1] = work[1];
}
