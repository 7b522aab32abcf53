/* Merges three streams into batches: calls, annotations, and the ends of the scopes that are open.
 */
#include <stdlib.h>

#include "dump/base/heap.h"
#include "tools/stream/stages.h"

/* The fields that normally stand in the first two work words. */
#define FIELDS_OF_WORK                                                                             \
    (1U << FIELD_BYTES | 1U << FIELD_KERNEL | 1U << FIELD_DIRECTION | 1U << FIELD_DEVICE |         \
     1U << FIELD_STREAM)

struct open_scope {
    struct annotation annotation;
    struct open_scope *outer; /* of the same sort, and begun earlier */
    struct open_scope *inner;
    struct scoped_thread *thread;
};

struct scoped_thread {
    struct host_thread thread;
    char apart[64];                  /* what follows changes while other cores read the above */
    struct open_scope *innermost[2]; /* range and model */
    uint32_t range;                  /* as an operation has them */
    uint32_t model;
    bool is_load;
};

void source_open(struct batch_source *source, struct part *part, unsigned needs)
{
    *source = (struct batch_source){.part = part};
    timed_rows_open(&source->calls, &part->traces, needs & NEEDS_SPANS);
    annotations_open(&source->annotations,
                     needs & NEEDS_SCOPES ? &part->traces : &(struct trace_set){0});
    source->annotation = annotations_next(&source->annotations);
}

bool source_read_ahead(struct batch_source *source, struct chunk_reader *reader)
{
    return rows_read_ahead(&source->calls.calls, reader) ||
           rows_read_ahead(&source->calls.spans, reader) ||
           rows_read_ahead(&source->annotations.rows, reader);
}

ALWAYS_INLINE struct scoped_thread *thread_of(struct part *part, uint32_t process, uint32_t tid)
{
    struct scoped_thread *thread =
        set_numbered(&part->threads, (uint64_t)(process + 1) << 32 | tid, 0, sizeof(*thread));
    if (UNLIKELY(!thread->thread.process))
        thread->thread = (struct host_thread){&part->processes[process], tid,
                                              (uint32_t)set_count(&part->threads) - 1};
    return thread;
}

static uint32_t narrow(uint64_t value)
{
    return (uint32_t)LESSER(value, UINT32_MAX);
}

/* For a record with a value that is too large for its place. */
static COLD void read_large_work(struct operation *operation, const uint64_t *record)
{
    uint64_t direction = record_get(record, FIELD_DIRECTION, DIRECTION_NONE);
    operation->marks |= record_has(record, FIELD_BYTES) ? MARK_HAS_BYTES : 0;
    operation->bytes = record_get(record, FIELD_BYTES, 0);
    operation->kernel = narrow(record_get(record, FIELD_KERNEL, 0));
    operation->direction = direction < DIRECTION_COUNT ? (uint8_t)direction : DIRECTION_NONE;
    operation->device = narrow(record_get(record, FIELD_DEVICE, NO_ORDINAL));
    operation->stream = narrow(record_get(record, FIELD_STREAM, NO_ORDINAL));
}

ALWAYS_INLINE void read_record(struct operation *operation, const uint64_t *record)
{
    uint64_t has_work = -(record[1] & RECORD_WORK);
    const struct work work = {{record[2] & has_work, record[3] & has_work}};
    uint64_t direction = work_place(&work, FIELD_DIRECTION) - 1;
    uint32_t kernel = (uint32_t)work_place(&work, FIELD_KERNEL);
    uint32_t present = record_present(record);
    operation->bytes = work.words[0] - (work.words[0] != 0);
    operation->kernel = kernel - (kernel != 0);
    operation->direction = direction < DIRECTION_COUNT ? (uint8_t)direction : DIRECTION_NONE;
    operation->device = (uint32_t)work_place(&work, FIELD_DEVICE) - 1;
    operation->stream = (uint32_t)work_place(&work, FIELD_STREAM) - 1;
    operation->marks =
        (uint8_t)((work.words[0] ? MARK_HAS_BYTES : 0) | (operation->id ? MARK_HAS_ROW : 0) |
                  (present & 1U << FIELD_DEPTH ? MARK_IS_INNER : 0) |
                  (present & 1U << FIELD_NESTED ? MARK_HAS_INNER : 0) |
                  (present & 1U << FIELD_MODEL ? MARK_HAS_MODEL : 0));
    operation->depth = (uint16_t)LESSER(record_get(record, FIELD_DEPTH, 0), UINT16_MAX);
    operation->flags = (uint16_t)record_get(record, FIELD_FLAGS, 0);
    operation->stack = narrow(record_get(record, FIELD_STACK, 0));
    if (UNLIKELY(present & FIELDS_OF_WORK))
        read_large_work(operation, record);
}

/* Returns the words that its record takes. */
ALWAYS_INLINE size_t add_call(struct batch_source *source, struct operation *operation,
                              uint64_t *words, const struct timed_row *row)
{
    const uint64_t *record = row->stored.record;
    const struct scoped_thread *thread =
        thread_of(source->part, row->stored.number, row->stored.tid);
    const struct traced_process *process = thread->thread.process;
    uint32_t function = record_function(record);
    record_copy(words, record);
    operation->thread = &thread->thread;
    operation->function = &process->functions[function < process->function_count ? function : 0];
    operation->record = words;
    operation->id = row->id;
    operation->start_ns = row->stored.start_ns;
    operation->duration_ns = clock_to_ns(row->stored.trace->scale, record_duration(record));
    operation->device_ns = operation->waiting_ns = 0;
    operation->range = thread->range;
    operation->model = thread->model & INT32_MAX;
    operation->is_load = thread->is_load;
    operation->level = 0;
    operation->work = 0;
    read_record(operation, record);
    return record_words(record);
}

static void note_innermost(struct scoped_thread *thread)
{
    const struct open_scope *range = thread->innermost[false];
    const struct open_scope *model = thread->innermost[true];
    thread->range = range ? LESSER(range->annotation.label, LABEL_LIMIT) + 1 : 0;
    thread->model = model ? LESSER(model->annotation.model, STRING_LIMIT) + 1 : 0;
    thread->is_load = model && model->annotation.kind == ANNOTATION_MODEL_LOAD;
}

static void add_annotation(struct batch_source *source, struct scope_event *event)
{
    const struct annotation *annotation = source->annotation;
    struct scoped_thread *thread =
        thread_of(source->part, annotation->trace_number, (uint32_t)annotation->tid);
    bool opens = annotation_is_range(annotation) || annotation_is_model(annotation);
    *event = (struct scope_event){*annotation, &thread->thread,
                                  opens ? SCOPE_OPENS : SCOPE_UNCHANGED, 0};
    source->annotation = annotations_next(&source->annotations);
    if (!opens)
        return;
    struct open_scope *scope = source->spare ? source->spare : must_have(calloc(1, sizeof(*scope)));
    source->spare = scope->outer;
    struct open_scope **innermost = &thread->innermost[annotation_is_model(&event->annotation)];
    *scope = (struct open_scope){event->annotation, *innermost, NULL, thread};
    if (*innermost)
        (*innermost)->inner = scope;
    *innermost = scope;
    note_innermost(thread);
    /* A killed trace ends at the start of its last call, which is still inside. */
    struct pair end = {scope->annotation.end_ns + scope->annotation.is_unclosed, (uintptr_t)scope};
    VECTOR_ADD(source->ends, struct pair);
    heap_push(VECTOR_ITEMS(source->ends, struct pair), VECTOR_COUNT(source->ends, struct pair) - 1,
              end, NULL);
}

static void add_end(struct batch_source *source, struct scope_event *event)
{
    struct open_scope *scope = (struct open_scope *)VECTOR_ITEMS(source->ends, struct pair)->value;
    heap_pop(VECTOR_ITEMS(source->ends, struct pair), VECTOR_COUNT(source->ends, struct pair),
             NULL);
    source->ends.size -= sizeof(struct pair);
    if (scope->outer)
        scope->outer->inner = scope->inner;
    *(scope->inner ? &scope->inner->outer
                   : &scope->thread->innermost[annotation_is_model(&scope->annotation)]) =
        scope->outer;
    note_innermost(scope->thread);
    scope->outer = source->spare;
    source->spare = scope;
    *event = (struct scope_event){scope->annotation, &scope->thread->thread, SCOPE_CLOSES, 0};
}

/* Adds the events up to that time while there is room, and returns when the next one is. */
static NEVER_INLINE uint64_t add_events(struct batch_source *source, struct batch *batch,
                                        uint64_t now_ns)
{
    for (;;) {
        uint64_t end_ns =
            source->ends.size ? VECTOR_ITEMS(source->ends, struct pair)->key : UINT64_MAX;
        uint64_t start_ns = source->annotation ? source->annotation->start_ns : UINT64_MAX;
        if (LESSER(end_ns, start_ns) > now_ns || !(source->ends.size || source->annotation) ||
            VECTOR_COUNT(batch->events, struct scope_event) == BATCH_SIZE)
            return LESSER(end_ns, start_ns);
        struct scope_event *event = VECTOR_ADD(batch->events, struct scope_event);
        (source->ends.size && end_ns <= start_ns ? add_end : add_annotation)(source, event);
        event->position = (uint32_t)batch->count;
    }
}

static bool is_full_of_events(const struct batch *batch)
{
    return VECTOR_COUNT(batch->events, struct scope_event) == BATCH_SIZE;
}

/* Spans stay where the rows put them until the batch is full, since their vector may move. */
static void add_spans(struct batch *batch, struct vector *timed, size_t count)
{
    const struct timed_work *work = VECTOR_ITEMS(*timed, struct timed_work);
    struct device_span *span = vector_add(&batch->spans, count * sizeof(*span));
    for (struct operation *operation = batch->operations; count; operation++) {
        operation->spans = span;
        count -= operation->span_count;
        for (uint32_t i = 0; i < operation->span_count; i++, work++) {
            *span++ = (struct device_span){work->start_ns,
                                           work->duration_ns,
                                           {work->work[0], work->work[1]},
                                           work->start_ns - operation->start_ns,
                                           0,
                                           0};
            operation->device_ns += work->duration_ns;
        }
    }
    /* Those of a row that is still to be given out. */
    timed->size -= (size_t)((const char *)work - timed->data);
    if (timed->size)
        memmove(timed->data, work, timed->size);
}

void source_fill(struct batch_source *source, struct batch *batch, bool stops)
{
    batch->count = batch->words.size = batch->spans.size = batch->events.size = 0;
    batch->is_last = source->has_ended |= stops;
    if (batch->is_last)
        return;
    uint64_t *words = vector_add(&batch->words, BATCH_SIZE * RECORD_MAX_WORDS * sizeof(*words));
    uint64_t event_ns = 0;
    size_t spans = 0;
    struct timed_row row = source->row;
    bool has_row = source->has_row || timed_rows_next(&source->calls, &row);
    for (size_t count = 0; has_row && count < BATCH_SIZE && spans < BATCH_SIZE;
         has_row = timed_rows_next(&source->calls, &row)) {
        if (UNLIKELY(event_ns <= row.stored.start_ns)) {
            event_ns = add_events(source, batch, row.stored.start_ns);
            if (is_full_of_events(batch))
                break;
        }
        struct operation *operation = &batch->operations[count];
        words += add_call(source, operation, words, &row);
        operation->span_count =
            (uint32_t)(VECTOR_COUNT(source->calls.work, struct timed_work) - spans);
        spans += operation->span_count;
        batch->count = ++count;
    }
    source->row = row;
    source->has_row = has_row;
    if (spans)
        add_spans(batch, &source->calls.work, spans);
    if (!has_row)
        add_events(source, batch, UINT64_MAX);
    batch->is_last = source->has_ended = !has_row && !is_full_of_events(batch);
}

int source_close(struct batch_source *source)
{
    while (source->ends.size)
        add_end(source, &(struct scope_event){0});
    for (struct open_scope *scope; (scope = source->spare); free(scope))
        source->spare = scope->outer;
    vector_free(&source->ends);
    int error = annotations_close(&source->annotations);
    int call_error = timed_rows_close(&source->calls);
    return call_error ? call_error : error;
}
