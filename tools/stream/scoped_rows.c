/* Merges three streams: calls, annotations, and the ends of the scopes that are open. */
#include "tools/stream/scoped_rows.h"

#include <stdlib.h>

#include "dump/base/heap.h"
#include "tools/base/messages.h"

void scoped_rows_open(struct scoped_rows *rows, const struct trace *traces, size_t count,
                      progress_function *progress)
{
    /* As if a call had been given out, so that the first is read as any other. */
    *rows = (struct scoped_rows){.row.event = SCOPED_CALL};
    timed_rows_open(&rows->calls, traces, count, progress);
    annotations_open(&rows->annotations, traces, count);
    rows->annotation = annotations_next(&rows->annotations);
}

ALWAYS_INLINE struct scoped_thread *thread_of(struct scoped_rows *rows, const struct trace *trace,
                                              uint64_t tid)
{
    uint64_t key = (uint64_t)(trace - rows->calls.calls.traces + 1) << 32 | tid;
    if (LIKELY(key == rows->last_key))
        return rows->last_thread;
    uint64_t *known = map_at(&rows->threads, key, 0);
    must(rows->threads.error);
    if (!*known) {
        struct scoped_thread *thread = must_have(malloc(sizeof(*thread)));
        *thread = (struct scoped_thread){.number = rows->threads.count - 1};
        *known = (uintptr_t)thread;
    }
    rows->last_key = key;
    return rows->last_thread = (struct scoped_thread *)*known;
}

bool outer_call_holds(struct outer_call *outer, const struct row *row)
{
    uint64_t depth = call_get(&row->call, FIELD_DEPTH, 0) + 1;
    if (outer->depth && depth > outer->depth && row->start_ns <= outer->end_ns)
        return true;
    bool is_running = row_is_running(row);
    *outer = (struct outer_call){is_running ? UINT64_MAX : row->start_ns + row->duration_ns, depth};
    return false;
}

static void give_call(struct scoped_rows *rows)
{
    const struct timed_row *timed = rows->call;
    const struct row *row = timed->row;
    const struct call *call = &row->call;
    struct scoped_row *given = &rows->row;
    struct scoped_thread *thread = thread_of(rows, row->trace, row->tid);
    *given = (struct scoped_row){
        .event = SCOPED_CALL,
        .thread = thread,
        .timed = timed,
        .effort = {.calls = timed->id > 0, .spans = timed->has_span, .device_ns = timed->span_ns},
        .is_handed_on = call_has(call, FIELD_KERNEL) && outer_call_holds(&thread->launch, row),
    };
    if (call_has(call, FIELD_BYTES) && timed->id && !call_is(call, FLAG_FAILED | FLAG_UNFINISHED) &&
        trace_function(row->trace, call->function).category == CATEGORY_MEMCPY &&
        !outer_call_holds(&thread->copy, row))
        given->effort.bytes = call_get(call, FIELD_BYTES, 0);
    effort_add(&thread->effort, given->effort);
}

static struct scope **innermost_of(struct scoped_thread *thread, const struct annotation *sort)
{
    return annotation_is_model(sort) ? &thread->model : &thread->range;
}

static void give_annotation(struct scoped_rows *rows)
{
    const struct annotation *annotation = rows->annotation;
    struct scoped_thread *thread = thread_of(rows, annotation->trace, annotation->tid);
    rows->row =
        (struct scoped_row){.event = SCOPED_OTHER, .thread = thread, .annotation = annotation};
    if (!annotation_is_range(annotation) && !annotation_is_model(annotation))
        return;
    struct scope *scope = rows->spare ? rows->spare : must_have(calloc(1, sizeof(*scope)));
    rows->spare = scope->outer;
    struct scope **innermost = innermost_of(thread, annotation);
    *scope = (struct scope){.annotation = *annotation, .outer = *innermost, .thread = thread};
    if (*innermost)
        (*innermost)->inner = scope;
    *innermost = scope;
    /* A killed trace ends at the start of its last call, which is still inside. */
    struct pair end = {annotation->end_ns + annotation->is_unclosed, (uintptr_t)scope};
    must_have(vector_grow(&rows->ends, sizeof(end)));
    heap_push(VECTOR_ITEMS(rows->ends, struct pair), VECTOR_COUNT(rows->ends, struct pair) - 1, end,
              NULL);
    rows->row.event = SCOPED_OPEN;
    rows->row.scope = scope;
}

static void give_end(struct scoped_rows *rows)
{
    struct scope *scope = (struct scope *)VECTOR_ITEMS(rows->ends, struct pair)->value;
    heap_pop(VECTOR_ITEMS(rows->ends, struct pair), VECTOR_COUNT(rows->ends, struct pair), NULL);
    rows->ends.size -= sizeof(struct pair);
    if (scope->outer)
        scope->outer->inner = scope->inner;
    *(scope->inner ? &scope->inner->outer : innermost_of(scope->thread, &scope->annotation)) =
        scope->outer;
    scope->outer = rows->spare;
    rows->spare = scope;
    rows->row = (struct scoped_row){.event = SCOPED_CLOSE,
                                    .thread = scope->thread,
                                    .annotation = &scope->annotation,
                                    .scope = scope};
}

const struct scoped_row *scoped_rows_next(struct scoped_rows *rows)
{
    if (rows->row.event == SCOPED_CALL)
        rows->call = timed_rows_next(&rows->calls);
    else if (rows->row.event != SCOPED_CLOSE)
        rows->annotation = annotations_next(&rows->annotations);
    uint64_t call_ns = rows->call ? rows->call->row->start_ns : UINT64_MAX;
    uint64_t annotation_ns = rows->annotation ? rows->annotation->start_ns : UINT64_MAX;
    if (rows->ends.size &&
        VECTOR_ITEMS(rows->ends, struct pair)->key <= LESSER(call_ns, annotation_ns))
        give_end(rows);
    else if (rows->annotation && annotation_ns <= call_ns)
        give_annotation(rows);
    else if (rows->call)
        give_call(rows);
    else
        return NULL;
    return &rows->row;
}

int scoped_rows_close(struct scoped_rows *rows)
{
    while (rows->ends.size)
        give_end(rows);
    for (struct scope *scope; (scope = rows->spare); free(scope))
        rows->spare = scope->outer;
    for (size_t i = 0; rows->threads.count && i < 1UL << rows->threads.bits; i++)
        free((void *)rows->threads.entries[i].value);
    map_free(&rows->threads);
    vector_free(&rows->ends);
    int error = annotations_close(&rows->annotations);
    int call_error = timed_rows_close(&rows->calls);
    return call_error ? call_error : error;
}
