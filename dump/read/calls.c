/* Joins two streams of rows that are both in order of their calls' starts. */
#include "dump/read/calls.h"

#include <errno.h>

#include "buffer/span.h"

/* No call has so many spans, so more in one nanosecond is damage. */
#define HELD_LIMIT 65536

static const uint64_t no_work[WORK_WORDS];

ALWAYS_INLINE const uint64_t *work_of(const struct stored_row *span)
{
    return LIKELY(span->record[1] & RECORD_WORK) ? span->record + 2 : no_work;
}

ALWAYS_INLINE void next_span(struct timed_rows *rows)
{
    if (UNLIKELY(!rows_next(&rows->spans, &rows->span)))
        rows->span = (struct stored_row){.start_ns = UINT64_MAX};
}

void timed_rows_open(struct timed_rows *rows, const struct trace_set *set, bool wants_spans)
{
    *rows = (struct timed_rows){0};
    rows_open(&rows->calls, set, RECORD_KIND_CALL);
    rows_open(&rows->spans, wants_spans ? set : &(struct trace_set){0}, RECORD_KIND_SPAN);
    next_span(rows);
}

ALWAYS_INLINE bool belongs_to(const struct stored_row *span, const struct stored_row *call)
{
    return span->trace == call->trace && span->record[0] == call->record[0] &&
           record_function(span->record) == record_function(call->record) &&
           (uint32_t)work_of(span)[SPAN_WORD_THREAD] == call->tid;
}

/* Both ends are converted as instants, so that rounding keeps spans that touch apart. */
ALWAYS_INLINE void add_work(struct timed_rows *rows, const struct stored_row *span,
                            const struct stored_row *call)
{
    const struct trace *trace = span->trace;
    const uint64_t *work = work_of(span);
    uint64_t start = span->record[0] + work[SPAN_WORD_DELAY];
    uint64_t end = start + record_duration(span->record);
    uint64_t start_ns = trace_time(trace, start);
    uint64_t end_ns = trace_time(trace, end);
    uint64_t call_ns = trace_time(trace, span->record[0]);
    /* A call's end is its start plus its rounded duration: what ended within it still does. */
    if (call && end <= call->record[0] + record_duration(call->record)) {
        end_ns = LESSER(end_ns, call_ns + clock_to_ns(trace->scale, record_duration(call->record)));
        start_ns = LESSER(start_ns, end_ns);
    }
    struct timed_work *added = vector_grow(&rows->work, sizeof(*added));
    if (LIKELY(added))
        *added = (struct timed_work){span->start_ns + start_ns - LESSER(call_ns, start_ns),
                                     end_ns - LESSER(start_ns, end_ns),
                                     {work[0], work[1]}};
    else
        rows->error = -ENOMEM;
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

/* Takes the spans of this call, which is null if it has no row, from those held and those to come.
 */
ALWAYS_INLINE void take_spans(struct timed_rows *rows, const struct stored_row *owner,
                              const struct stored_row *call)
{
    if (UNLIKELY(rows->held.size)) {
        struct held_span *kept = VECTOR_ITEMS(rows->held, struct held_span);
        VECTOR_EACH (struct held_span, held, rows->held) {
            held->stored.record = held->record;
            if (belongs_to(&held->stored, owner))
                add_work(rows, &held->stored, call);
            else
                *kept++ = *held;
        }
        rows->held.size = (size_t)((char *)kept - rows->held.data);
    }
    for (; rows->span.start_ns == owner->start_ns && rows->span.record && !rows->error;
         next_span(rows)) {
        if (LIKELY(belongs_to(&rows->span, owner)))
            add_work(rows, &rows->span, call);
        else
            hold_span(rows);
    }
}

static COLD void give_orphan(struct timed_rows *rows, struct timed_row *row)
{
    struct held_span *held = VECTOR_ITEMS(rows->held, struct held_span);
    struct stored_row span = rows->held.size ? held->stored : rows->span;
    span.record = rows->held.size ? held->record : span.record;
    const uint64_t *work = work_of(&span);
    struct call call = {span.record[0], record_function(span.record), .work = {{work[0], work[1]}}};
    record_write(rows->orphan, &call, 0);
    *row = (struct timed_row){
        {rows->orphan, span.trace, span.start_ns, (uint32_t)work[SPAN_WORD_THREAD], span.number},
        0};
    take_spans(rows, &row->stored, NULL);
}

bool timed_rows_join(struct timed_rows *rows, struct timed_row *row)
{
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
