/* Merges three streams into batches: calls, annotations, and the ends of open scopes. */
#include <stdlib.h>

#include "dump/base/heap.h"
#include "tools/stream/stages.h"

struct open_scope {
    struct annotation annotation;
    struct open_scope *outer; /* of the same sort, and begun earlier */
    struct open_scope *inner;
    const struct host_thread *thread;
};

struct thread_scopes {
    struct open_scope *innermost[2]; /* range and model */
};

void source_open(struct batch_source *source, struct part *part, unsigned needs)
{
    *source = (struct batch_source){.part = part, .keeps_records = needs & NEEDS_RECORDS};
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

static struct open_scope **innermost_of(struct batch_source *source,
                                        const struct host_thread *thread)
{
    return VECTOR_AT(source->scopes, struct thread_scopes, thread->number)->innermost;
}

static void note_innermost(struct batch_source *source, struct operation *blank)
{
    const struct open_scope *range = innermost_of(source, blank->thread)[false];
    const struct open_scope *model = innermost_of(source, blank->thread)[true];
    blank->range = range ? LESSER(range->annotation.label, LABEL_LIMIT) + 1 : 0;
    blank->model = model ? 2 * (LESSER(model->annotation.model, STRING_LIMIT) + 1) +
                               (model->annotation.kind == ANNOTATION_MODEL_LOAD)
                         : 0;
}

static NEVER_INLINE void recall_thread(struct batch_source *source, struct recent_thread *recent,
                                       uint64_t key)
{
    static const uint64_t no_record[RECORD_MAX_WORDS];
    struct set *threads = &source->part->threads;
    const struct traced_process *process = &source->part->processes[(key >> 32) - 1];
    struct host_thread *thread = set_numbered(threads, key, 0, sizeof(*thread));
    if (!thread->process)
        *thread = (struct host_thread){process, (uint32_t)key, (uint32_t)set_count(threads) - 1};
    *recent = (struct recent_thread){key,
                                     {thread, process->functions, no_record, .device = NO_ORDINAL,
                                      .stream = NO_ORDINAL, .lane = thread->number},
                                     process->trace->scale,
                                     process->function_count};
    if (source->scopes.size)
        note_innermost(source, &recent->blank);
}

ALWAYS_INLINE struct recent_thread *thread_of(struct batch_source *source, uint32_t process,
                                              uint32_t tid)
{
    uint64_t key = (uint64_t)(process + 1) << 32 | tid;
    struct recent_thread *recent = &source->recent_threads[tid % COUNT_OF(source->recent_threads)];
    if (UNLIKELY(recent->key != key))
        recall_thread(source, recent, key);
    return recent;
}

static uint32_t narrow(uint64_t value)
{
    return (uint32_t)LESSER(value, UINT32_MAX);
}

/* Those of its work are here if they are too large for their places. Returns the last one. */
static const uint64_t *read_first_fields(struct operation *operation, uint32_t present,
                                         const uint64_t *value)
{
    operation->marks |= (uint8_t)((present & (MARK_HAS_INNER | MARK_IS_INNER)) |
                                  (present >> FIELD_BYTES & 1) * MARK_HAS_BYTES);
    FIELDS_EACH (field, present % (1U << FIELD_STACK)) {
        ++value;
        if (field == FIELD_DEPTH)
            operation->depth = (uint16_t)LESSER(*value, UINT16_MAX);
        else if (field == FIELD_FLAGS)
            operation->flags = (uint16_t)*value;
        else if (field == FIELD_BYTES)
            operation->bytes = *value;
        else if (field == FIELD_KERNEL)
            operation->kernel = narrow(*value);
        else if (field == FIELD_DEVICE)
            operation->device = narrow(*value);
        else if (field == FIELD_STREAM)
            operation->stream = narrow(*value);
    }
    return value;
}

ALWAYS_INLINE void read_fields(struct operation *operation, uint32_t present, const uint64_t *value)
{
    if (present % (1U << FIELD_STACK))
        value = read_first_fields(operation, present, value);
    if (present >> FIELD_STACK & 1)
        operation->stack = narrow(*++value);
    if (present >> FIELD_MODEL & 1 && !operation->model) {
        operation->model = 2 * ((uint32_t)LESSER(value[1], STRING_LIMIT) + 1);
        operation->marks |= MARK_TIED_TO_MODEL;
    }
}

ALWAYS_INLINE void read_work(struct operation *operation, const struct work *work)
{
    uint32_t direction = (uint32_t)work_place(work, FIELD_DIRECTION) - 1;
    uint32_t kernel = (uint32_t)work_place(work, FIELD_KERNEL);
    operation->marks |= work->words[0] ? MARK_HAS_BYTES : 0;
    operation->bytes = work->words[0] - (work->words[0] != 0);
    operation->kernel = kernel - (kernel != 0);
    operation->direction = direction < DIRECTION_COUNT ? (uint8_t)direction : DIRECTION_NONE;
    operation->device = (uint32_t)work_place(work, FIELD_DEVICE) - 1;
    operation->stream = (uint32_t)work_place(work, FIELD_STREAM) - 1;
    operation->shape = (uint32_t)slot_of(slot_of(work->words[2], 64) ^ work->words[3], 32);
}

ALWAYS_INLINE void read_own_time(struct operation *operation, const uint64_t *record,
                                 struct clock_scale scale)
{
    operation->own_inside_ns = clock_to_ns(scale, record_get(record, FIELD_OWN_INSIDE, 0));
    operation->own_ns =
        operation->own_inside_ns + clock_to_ns(scale, record_get(record, FIELD_OWN_AROUND, 0));
}

/* Keeps the record only if it has what its operation lacks. Returns the end of `words`. */
ALWAYS_INLINE uint64_t *add_call(struct batch_source *source, struct operation *operation,
                                 const struct timed_row *row, uint64_t *words)
{
    const uint64_t *record = row->stored.record;
    const struct recent_thread *thread = thread_of(source, row->stored.number, row->stored.tid);
    const uint64_t form = record[1];
    uint32_t function = record_function(record);
    *operation = thread->blank;
    operation->function += LIKELY(function < thread->function_count) ? function : 0;
    operation->id = row->id;
    operation->start_ns = row->stored.start_ns;
    const uint64_t *rest = record + 2;
    if (form & RECORD_WORK) {
        read_work(operation, (const struct work *)rest);
        rest += WORK_WORDS;
    }
    operation->duration_ns = clock_to_ns(thread->scale, form & RECORD_FIELDS ? *rest : form >> 16);
    uint32_t present = record_present(record);
    if (present)
        read_fields(operation, present, rest);
    if (present & FIELDS_OF_TIMING)
        read_own_time(operation, record, thread->scale);
    if (!(present & ~(FIELDS_OF_ORIGIN | FIELDS_OF_TIMING)) && !source->keeps_records)
        return words;
    if (present >> FIELD_LIST & 1) {
        uint64_t list = record_get(record, FIELD_LIST, 0);
        operation->list = trace_list(row->stored.trace, list)->is_known ? (uint32_t)list : 0;
    }
    record_copy(words, record);
    operation->record = words;
    return words + record_words(record);
}

static void add_annotation(struct batch_source *source, struct scope_event *event)
{
    const struct annotation *annotation = source->annotation;
    struct operation *blank =
        &thread_of(source, annotation->trace_number, (uint32_t)annotation->tid)->blank;
    bool opens = annotation_is_range(annotation) || annotation_is_model(annotation);
    *event = (struct scope_event){*annotation, blank->thread, opens ? SCOPE_OPENS : SCOPE_UNCHANGED,
                                  .range = blank->range, .model = blank->model};
    source->annotation = annotations_next(&source->annotations);
    if (!opens)
        return;
    struct open_scope *scope = source->spare ? source->spare : must_have(calloc(1, sizeof(*scope)));
    source->spare = scope->outer;
    struct open_scope **innermost =
        &innermost_of(source, blank->thread)[annotation_is_model(&event->annotation)];
    *scope = (struct open_scope){event->annotation, *innermost, NULL, blank->thread};
    if (*innermost)
        (*innermost)->inner = scope;
    *innermost = scope;
    note_innermost(source, blank);
    event->range = blank->range;
    event->model = blank->model;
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
    *(scope->inner
          ? &scope->inner->outer
          : &innermost_of(source, scope->thread)[annotation_is_model(&scope->annotation)]) =
        scope->outer;
    struct operation *blank =
        &thread_of(source, scope->thread->process->number, scope->thread->tid)->blank;
    note_innermost(source, blank);
    scope->outer = source->spare;
    source->spare = scope;
    *event = (struct scope_event){scope->annotation, scope->thread, SCOPE_CLOSES, 0,
                                  blank->range,      blank->model};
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

/* The rows have added each call's spans to a vector, which may have moved meanwhile. */
static void hand_over_spans(struct batch *batch, struct vector *added, size_t count)
{
    struct vector empty = batch->spans;
    batch->spans = *added;
    *added = empty;
    struct device_span *span = VECTOR_ITEMS(batch->spans, struct device_span);
    /* Those of a row that is still to be given out. */
    if (batch->spans.size > count * sizeof(*span))
        must(vector_append(added, span + count, batch->spans.size - count * sizeof(*span)));
    batch->spans.size = count * sizeof(*span);
    for (struct operation *operation = batch->operations; count; operation++) {
        operation->spans = span;
        span += operation->span_count;
        count -= operation->span_count;
    }
}

void source_fill(struct batch_source *source, struct batch *batch, struct chunk_reader *reader,
                 bool stops)
{
    batch->count = batch->words.size = batch->spans.size = batch->events.size = 0;
    batch->is_last = source->has_ended |= stops;
    if (batch->is_last)
        return;
    source->calls.calls.reader = source->calls.spans.reader = source->annotations.rows.reader =
        reader;
    uint64_t *words = vector_add(&batch->words, BATCH_SIZE * RECORD_MAX_WORDS * sizeof(*words));
    uint64_t event_ns = 0;
    size_t spans = 0;
    size_t count = 0;
    struct timed_row row = source->row;
    bool has_row = source->has_row;
    for (; count < BATCH_SIZE && spans < BATCH_SIZE; has_row = false) {
        if (!has_row && !(has_row = timed_rows_next(&source->calls, &row))) {
            batch->count = count;
            add_events(source, batch, UINT64_MAX);
            batch->is_last = source->has_ended = !is_full_of_events(batch);
            break;
        }
        if (UNLIKELY(event_ns <= row.stored.start_ns)) {
            batch->count = count;
            event_ns = add_events(source, batch, row.stored.start_ns);
            if (is_full_of_events(batch)) {
                source->row = row;
                break;
            }
        }
        struct operation *operation = &batch->operations[count++];
        words = add_call(source, operation, &row, words);
        for (; spans * sizeof(struct device_span) < source->calls.work.size; spans++) {
            operation->span_count++;
            operation->device_ns +=
                VECTOR_ITEMS(source->calls.work, struct device_span)[spans].duration_ns;
        }
    }
    source->has_row = has_row;
    batch->count = count;
    if (spans)
        hand_over_spans(batch, &source->calls.work, spans);
}

int source_close(struct batch_source *source)
{
    while (source->ends.size)
        add_end(source, &(struct scope_event){0});
    for (struct open_scope *scope; (scope = source->spare); free(scope))
        source->spare = scope->outer;
    vector_free(&source->ends);
    vector_free(&source->scopes);
    int error = annotations_close(&source->annotations);
    int call_error = timed_rows_close(&source->calls);
    return call_error ? call_error : error;
}
