/* Joins two streams of rows that are both in order of their calls' starts. */
#include "dump/read/timed_rows.h"

#include "buffer/span.h"

/* Calls that start in one nanosecond are one to a thread, so more than this is damage. */
#define HELD_LIMIT 1024

void timed_rows_open(struct timed_rows *rows, const struct trace *traces, size_t count,
                     progress_function *progress)
{
    *rows = (struct timed_rows){0};
    rows_open(&rows->calls, traces, count, progress);
    rows_open_record_kind(&rows->spans, traces, count, RECORD_KIND_SPAN);
    rows->span = rows_next(&rows->spans);
}

static bool belongs_to(const struct row *span, const struct row *call)
{
    return span->call.start == call->call.start && span->trace == call->trace &&
           span->call.function == call->call.function &&
           span->call.work.words[SPAN_WORD_THREAD] == call->tid;
}

static void give(struct timed_rows *rows, const struct row *call, uint64_t id,
                 const struct row *span)
{
    rows->timed = (struct timed_row){.row = call, .id = id, .has_span = span != NULL};
    if (!span)
        return;
    /* Both ends are converted as instants, so that rounding keeps spans that touch apart. */
    const struct trace *trace = span->trace;
    uint64_t start = span->call.start + span->call.work.words[SPAN_WORD_DELAY];
    uint64_t start_ns = trace_time(trace, start);
    uint64_t end_ns = trace_time(trace, start + span->call.duration);
    uint64_t call_ns = trace_time(trace, span->call.start);
    /* A call's end is its start plus its rounded duration: what ended within it still does. */
    if (id && start + span->call.duration <= call->call.start + call->call.duration) {
        end_ns = LESSER(end_ns, call_ns + call->duration_ns);
        start_ns = LESSER(start_ns, end_ns);
    }
    rows->timed.span_start_ns = span->start_ns + start_ns - LESSER(call_ns, start_ns);
    rows->timed.span_ns = end_ns - LESSER(start_ns, end_ns);
}

static void give_orphan(struct timed_rows *rows, const struct row *span)
{
    rows->orphan = *span;
    rows->orphan.tid = (uint32_t)span->call.work.words[SPAN_WORD_THREAD];
    rows->orphan.duration_ns = rows->orphan.call.duration = 0;
    rows->orphan.call.work.words[SPAN_WORD_DELAY] = 0;
    rows->orphan.call.work.words[SPAN_WORD_THREAD] = 0;
    give(rows, &rows->orphan, 0, span);
}

static void give_call(struct timed_rows *rows, const struct row *span)
{
    give(rows, rows->call, ++rows->last_id, span);
    rows->call = NULL;
}

/* Gives a held span that no call can claim any more, or the call with the held span that it owns.
 */
static bool give_held(struct timed_rows *rows)
{
    const struct row *call = rows->call;
    VECTOR_EACH (struct row, held, rows->held) {
        if (!call || held->start_ns < call->start_ns)
            give_orphan(rows, held);
        else if (belongs_to(held, call))
            give_call(rows, held);
        else
            continue;
        rows->held.size -= sizeof(*held);
        *held = VECTOR_ITEMS(rows->held, struct row)[VECTOR_COUNT(rows->held, struct row)];
        return true;
    }
    return false;
}

const struct timed_row *timed_rows_join(struct timed_rows *rows)
{
    if (!rows->call)
        rows->call = rows_next(&rows->calls);
    if (rows->calls.error || rows->spans.error)
        return NULL;
    if (UNLIKELY(rows->held.size) && give_held(rows))
        return &rows->timed;
    const struct row *call = rows->call;
    while (rows->span && (!call || rows->span->start_ns <= call->start_ns)) {
        bool is_given = true;
        if (call && belongs_to(rows->span, call))
            give_call(rows, rows->span);
        else if (!call || rows->span->start_ns < call->start_ns ||
                 VECTOR_COUNT(rows->held, struct row) == HELD_LIMIT ||
                 vector_append(&rows->held, rows->span, sizeof(*rows->span)) != 0)
            give_orphan(rows, rows->span);
        else
            is_given = false;
        rows->span = rows_next(&rows->spans);
        if (is_given)
            return &rows->timed;
    }
    if (!call)
        return NULL;
    give_call(rows, NULL);
    return &rows->timed;
}

int timed_rows_close(struct timed_rows *rows)
{
    vector_free(&rows->held);
    int span_error = rows_close(&rows->spans);
    int error = rows_close(&rows->calls);
    return error ? error : span_error;
}
