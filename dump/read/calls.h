/* Every call of one or more traces in order of start, each with what the devices did for it. */
#pragma once

#include <errno.h>

#include "buffer/span.h"
#include "dump/read/rows.h"

/* One kernel, copy or fill as it ran. */
struct device_span {
    uint64_t start_ns; /* never before its call's */
    uint64_t duration_ns;
    uint64_t work[2];  /* as the first work words of a call */
    uint64_t delay_ns; /* since its call's start */
    uint32_t name;     /* these two are 0, and left to the stream of operations */
    uint32_t device;
    const struct work_item *item; /* of the list that its call executed; or null */
    bool is_traced;               /* see SPAN_TRACED */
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
    struct vector work; /* struct device_span: each row adds its own, and the caller empties it */
    int error;
};

/* As rows_open(), rows_next() and rows_close(). */
void timed_rows_open(struct timed_rows *rows, const struct trace_set *set, bool wants_spans);
bool timed_rows_join(struct timed_rows *rows, struct timed_row *row);
int timed_rows_close(struct timed_rows *rows);

ALWAYS_INLINE const uint64_t *span_words(const struct stored_row *span)
{
    static const uint64_t none[WORK_WORDS];
    return LIKELY(span->record[1] & RECORD_WORK) ? span->record + 2 : none;
}

ALWAYS_INLINE bool span_belongs_to(const struct stored_row *span, const struct stored_row *call)
{
    return span->trace == call->trace && span->record[0] == call->record[0] &&
           record_function(span->record) == record_function(call->record) &&
           (uint32_t)span_words(span)[SPAN_WORD_THREAD] == call->tid;
}

/* The span's record has the stream and the device, and its item has the rest. */
ALWAYS_INLINE void span_take_item(struct device_span *span, const struct work_item *item)
{
    if (item->category == CATEGORY_OTHER)
        return;
    span->item = item;
    span->work[0] = item->bytes_plus_one;
    span->work[1] &= UINT64_MAX << work_places[FIELD_STREAM].shift;
    span->work[1] |= (item->kernel ? place_bits(FIELD_KERNEL, item->kernel) : 0) |
                     (item->direction ? place_bits(FIELD_DIRECTION, item->direction) : 0);
}

/* Both ends are converted as instants, so that rounding keeps spans that touch apart. */
ALWAYS_INLINE void timed_rows_add(struct timed_rows *rows, const struct stored_row *span,
                                  const struct stored_row *call)
{
    const struct trace *trace = span->trace;
    const uint64_t *words = span_words(span);
    uint64_t start = span->record[0] + words[SPAN_WORD_DELAY];
    uint64_t end = start + record_duration(span->record);
    uint64_t start_ns = trace_time(trace, start);
    uint64_t end_ns = trace_time(trace, end);
    uint64_t call_ns = trace_time(trace, span->record[0]);
    /* A call's end is its start plus its rounded duration: what ended within it still does. */
    if (call && end <= call->record[0] + record_duration(call->record)) {
        end_ns = LESSER(end_ns, call_ns + clock_to_ns(trace->scale, record_duration(call->record)));
        start_ns = LESSER(start_ns, end_ns);
    }
    uint64_t delay_ns = start_ns - LESSER(call_ns, start_ns);
    struct device_span *added = vector_push(&rows->work, sizeof(*added));
    if (UNLIKELY(!added)) {
        rows->error = -ENOMEM;
        return;
    }
    uint64_t source = words[SPAN_WORD_THREAD] >> 32;
    *added = (struct device_span){span->start_ns + delay_ns,
                                  end_ns - LESSER(start_ns, end_ns),
                                  {words[0], words[1]},
                                  delay_ns,
                                  .is_traced = source & SPAN_TRACED};
    if (source & ~SPAN_TRACED)
        span_take_item(added, &trace_list(trace, source & ~SPAN_TRACED)->item);
}

ALWAYS_INLINE void timed_rows_next_span(struct timed_rows *rows)
{
    if (UNLIKELY(!rows_next(&rows->spans, &rows->span)))
        rows->span = (struct stored_row){.start_ns = UINT64_MAX};
}

/* The usual call has no span, or the next one. timed_rows_join() has all other cases. */
ALWAYS_INLINE bool timed_rows_next(struct timed_rows *rows, struct timed_row *row)
{
    struct stored_row call;
    if (LIKELY(!rows->has_call && rows_next(&rows->calls, &call))) {
        bool is_simple = !rows->held.size;
        if (call.start_ns == rows->span.start_ns && is_simple && rows->span.record &&
            span_belongs_to(&rows->span, &call)) {
            timed_rows_add(rows, &rows->span, &call);
            timed_rows_next_span(rows);
        }
        if (LIKELY(call.start_ns < rows->span.start_ns && is_simple)) {
            *row = (struct timed_row){call, ++rows->last_id};
            return true;
        }
        rows->call = call;
        rows->has_call = true;
    }
    struct timed_row joined;
    bool has_row = timed_rows_join(rows, &joined);
    *row = joined;
    return has_row;
}

/* Makes a call's row describe one of its spans. Returns the category of that work. */
static inline enum category row_take_work(struct row *row, const struct device_span *span)
{
    row->call.work.words[0] = span->work[0];
    row->call.work.words[1] = span->work[1];
    if (!span->item)
        return trace_function(row->trace, row->call.function).category;
    row->call.function = span->item->function;
    return (enum category)span->item->category;
}
