/* Joins two streams of rows that are both in order of their calls' starts. */
#include "dump/read/calls.h"

#include <errno.h>

/* No call has so many spans, so more in one nanosecond is damage. */
#define HELD_LIMIT 65536

void timed_rows_open(struct timed_rows *rows, const struct trace_set *set, bool wants_spans)
{
    *rows = (struct timed_rows){0};
    rows_open(&rows->calls, set, RECORD_KIND_CALL);
    rows_open(&rows->spans, wants_spans ? set : &(struct trace_set){0}, RECORD_KIND_SPAN);
    timed_rows_next_span(rows);
}

static COLD void hold_span(struct timed_rows *rows)
{
    struct held_span *held = vector_grow(&rows->held, sizeof(*held));
    if (!held || VECTOR_COUNT(rows->held, struct held_span) > HELD_LIMIT) {
        rows->error = held ? -EBADMSG : -ENOMEM;
        rows->held.size = 0;
        return;
    }
    held->stored = rows->span;
    record_copy(held->record, rows->span.record);
}

/* Takes the spans of this call, null if it has no row, from those held and those to come. */
ALWAYS_INLINE void take_spans(struct timed_rows *rows, const struct stored_row *owner,
                              const struct stored_row *call)
{
    if (UNLIKELY(rows->held.size)) {
        struct held_span *kept = VECTOR_ITEMS(rows->held, struct held_span);
        VECTOR_EACH (struct held_span, held, rows->held) {
            held->stored.record = held->record;
            if (span_belongs_to(&held->stored, owner))
                timed_rows_add(rows, &held->stored, call);
            else
                *kept++ = *held;
        }
        rows->held.size = (size_t)((char *)kept - rows->held.data);
    }
    for (; rows->span.start_ns == owner->start_ns && rows->span.record && !rows->error;
         timed_rows_next_span(rows)) {
        if (LIKELY(span_belongs_to(&rows->span, owner)))
            timed_rows_add(rows, &rows->span, call);
        else
            hold_span(rows);
    }
}

static COLD void give_orphan(struct timed_rows *rows, struct timed_row *row)
{
    struct held_span *held = VECTOR_ITEMS(rows->held, struct held_span);
    struct stored_row span = rows->held.size ? held->stored : rows->span;
    span.record = rows->held.size ? held->record : span.record;
    const uint64_t *work = span_words(&span);
    struct call call = {span.record[0], record_function(span.record), .work = {{work[0], work[1]}}};
    record_write(rows->orphan, &call, 0);
    *row = (struct timed_row){
        {rows->orphan, span.trace, span.start_ns, (uint32_t)work[SPAN_WORD_THREAD], span.number},
        0};
    take_spans(rows, &row->stored, NULL);
}

bool timed_rows_join(struct timed_rows *rows, struct timed_row *row)
{
    *row = (struct timed_row){0};
    if (UNLIKELY(rows->error || rows->calls.error || rows->spans.error))
        return false;
    uint64_t span_ns = UNLIKELY(rows->held.size)
                           ? VECTOR_ITEMS(rows->held, struct held_span)->stored.start_ns
                           : rows->span.start_ns;
    if (LIKELY(rows->has_call && rows->call.start_ns <= span_ns)) {
        *row = (struct timed_row){rows->call, ++rows->last_id};
        rows->has_call = false;
        take_spans(rows, &rows->call, &rows->call);
        return true;
    }
    if (!rows->held.size && !rows->span.record)
        return false;
    give_orphan(rows, row);
    return true;
}

int timed_rows_close(struct timed_rows *rows)
{
    vector_free(&rows->held);
    vector_free(&rows->work);
    int span_error = rows_close(&rows->spans);
    int error = rows_close(&rows->calls);
    return error ? error : span_error ? span_error : rows->error;
}
