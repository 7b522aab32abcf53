/* Joins the halves of ranges, closes what was left open, and tells depths and steps. */
#include "dump/read/annotations.h"

#include <errno.h>

#include "dump/base/heap.h"
#include "dump/read/windows.h"

/* A thread makes only a few in one nanosecond, so more than this is damage. */
#define BATCH_LIMIT 1024

struct current_step {
    bool has_told_steps;
    uint64_t number;
    uint64_t until_ns; /* nobody saw which steps began during a pause */
};

void annotations_open(struct annotations *annotations, const struct trace_set *set)
{
    *annotations = (struct annotations){0};
    rows_open(&annotations->rows, set, RECORD_KIND_ANNOTATION);
    annotations->has_ahead = rows_next(&annotations->rows, &annotations->ahead);
    for (size_t i = 0; i < set->count && annotations->has_ahead && !annotations->error; i++) {
        struct current_step step = {.has_told_steps =
                                        annotations_count(trace_set_at(set, i)).has_told_steps};
        annotations->error = vector_append(&annotations->steps, &step, sizeof(step));
    }
}

static struct annotation from_row(const struct annotations *annotations,
                                  const struct stored_row *row)
{
    static const uint64_t no_words[WORK_WORDS];
    const uint64_t *record = row->record;
    const uint64_t *words = record[1] & RECORD_WORK ? record + 2 : no_words;
    uint32_t kind = record_function(record);
    bool is_short = kind >= ANNOTATION_SHORT;
    bool is_unclosed =
        record_get(record, FIELD_FLAGS, 0) & FLAG_UNFINISHED || kind == ANNOTATION_BEGUN;
    uint64_t end_ns = trace_offset_ns(row->trace, annotations->rows.set.origin_unix_ns) +
                      (is_unclosed ? row->trace->wall_ns
                                   : trace_time(row->trace, record[0] + record_duration(record)));
    return (struct annotation){
        .trace = row->trace,
        .kind = is_short ? ANNOTATION_RANGE : (enum annotation_kind)kind,
        .is_unclosed = is_unclosed,
        .label = (uint32_t)(is_short ? kind - ANNOTATION_SHORT : words[ANNOTATION_WORD_LABEL]),
        .detail = (uint32_t)words[ANNOTATION_WORD_DETAIL],
        .model = (uint32_t)words[ANNOTATION_WORD_MODEL],
        .trace_number = row->number,
        .tid = row->tid,
        .number = words[ANNOTATION_WORD_NUMBER],
        .start_ns = row->start_ns,
        .end_ns = GREATER(end_ns, row->start_ns),
    };
}

/* Returns whether `half` was the other half of a range in the batch, which is then whole. */
static bool join_halves(struct annotations *annotations, const struct annotation *half)
{
    bool is_end = half->kind == ANNOTATION_ENDED;
    VECTOR_EACH (struct annotation, other, annotations->batch) {
        if (other->kind != (is_end ? ANNOTATION_BEGUN : ANNOTATION_ENDED) ||
            other->number != half->number || other->trace != half->trace)
            continue;
        other->kind = ANNOTATION_BEGUN;
        other->is_unclosed = false;
        if (is_end)
            other->end_ns = half->end_ns;
        else
            other->tid = half->tid;
        return true;
    }
    return false;
}

/* An operator whose name is new is recorded before the step that it turns out to begin. */
static void put_step_before_operator(struct vector *batch)
{
    struct annotation *items = VECTOR_ITEMS(*batch, struct annotation);
    size_t count = VECTOR_COUNT(*batch, struct annotation);
    if (count < 2 || items[count - 1].kind != ANNOTATION_STEP ||
        items[count - 2].kind != ANNOTATION_OPERATOR)
        return;
    struct annotation step = items[count - 1];
    items[count - 1] = items[count - 2];
    items[count - 2] = step;
}

static void read_batch(struct annotations *annotations)
{
    annotations->batch.size = annotations->next = 0;
    struct stored_row *row = &annotations->ahead;
    uint64_t start_ns = row->start_ns;
    for (size_t read = 0; annotations->has_ahead && row->start_ns == start_ns && read < BATCH_LIMIT;
         read++) {
        struct annotation found = from_row(annotations, row);
        bool is_half = found.kind == ANNOTATION_BEGUN || found.kind == ANNOTATION_ENDED;
        if (!(is_half && join_halves(annotations, &found)) && !annotations->error)
            annotations->error = vector_append(&annotations->batch, &found, sizeof(found));
        put_step_before_operator(&annotations->batch);
        annotations->has_ahead = rows_next(&annotations->rows, row);
    }
}

static void tell_depth(struct annotations *annotations, struct annotation *annotation, size_t trace)
{
    struct vector *ends = &annotations->ends;
    for (; ends->size && VECTOR_ITEMS(*ends, struct pair)->key <= annotation->start_ns;
         ends->size -= sizeof(struct pair)) {
        --*map_at(&annotations->depths, 1, VECTOR_ITEMS(*ends, struct pair)->value);
        heap_pop(VECTOR_ITEMS(*ends, struct pair), VECTOR_COUNT(*ends, struct pair), NULL);
    }
    uint64_t thread = trace << 32 | annotation->tid;
    uint64_t *depth = map_at(&annotations->depths, 1, thread);
    annotation->depth = (uint32_t)*depth;
    if (annotation->kind != ANNOTATION_RANGE)
        return;
    ++*depth;
    if (vector_grow(ends, sizeof(struct pair)))
        heap_push(VECTOR_ITEMS(*ends, struct pair), VECTOR_COUNT(*ends, struct pair) - 1,
                  (struct pair){annotation->end_ns, thread}, NULL);
    else
        annotations->error = -ENOMEM;
}

/* Cuts it to its trace's window, and returns whether any of it is left. */
static bool clip(struct annotation *annotation, uint64_t offset_ns)
{
    const struct trace *trace = annotation->trace;
    uint64_t from_ns = offset_ns + trace->from_ns;
    if (annotation->start_ns < from_ns && annotation->end_ns <= from_ns)
        return false;
    annotation->start_ns = GREATER(annotation->start_ns, from_ns);
    annotation->end_ns = offset_ns + LESSER(annotation->end_ns - offset_ns, trace->to_ns);
    return true;
}

/* Returns false for a record that is void, outside the window, or of a later release. */
static bool settle(struct annotations *annotations, struct annotation *annotation)
{
    size_t trace = annotation->trace_number;
    struct current_step *step = &VECTOR_ITEMS(annotations->steps, struct current_step)[trace];
    uint64_t own_ns = annotation->start_ns -
                      trace_offset_ns(annotation->trace, annotations->rows.set.origin_unix_ns);
    if (annotation->kind > ANNOTATION_OPERATOR ||
        (annotation->kind == ANNOTATION_EXECUTION_STEP && step->has_told_steps))
        return false;
    if (annotation->kind == ANNOTATION_ENDED)
        annotation->kind = ANNOTATION_BEGUN;
    if (annotation->kind == ANNOTATION_EXECUTION_STEP || annotation->kind == ANNOTATION_STEP) {
        annotation->kind = ANNOTATION_STEP;
        step->number = annotation->number;
        step->until_ns = windows_next_pause_ns(annotation->trace, own_ns);
    }
    annotation->step = own_ns <= step->until_ns ? step->number : 0;
    if (annotation->kind == ANNOTATION_STEP_END)
        step->number = 0;
    if (annotation->trace->is_narrowed && !clip(annotation, annotation->start_ns - own_ns))
        return false;
    if (annotations->tells_depths)
        tell_depth(annotations, annotation, trace);
    return true;
}

const struct annotation *annotations_next(struct annotations *annotations)
{
    while (!annotations->error) {
        struct annotation *batch = VECTOR_ITEMS(annotations->batch, struct annotation);
        if (annotations->next < VECTOR_COUNT(annotations->batch, struct annotation)) {
            if (settle(annotations, &batch[annotations->next++]))
                return &batch[annotations->next - 1];
        } else if (annotations->has_ahead) {
            read_batch(annotations);
        } else {
            break;
        }
    }
    return NULL;
}

int annotations_close(struct annotations *annotations)
{
    int error = annotations->error ? annotations->error : annotations->depths.error;
    vector_free(&annotations->batch);
    vector_free(&annotations->steps);
    vector_free(&annotations->ends);
    map_free(&annotations->depths);
    int read_error = rows_close(&annotations->rows);
    return read_error ? read_error : error;
}

struct annotation_counts annotations_count(const struct trace *trace)
{
    uint64_t counts[ANNOTATION_SHORT] = {0};
    uint64_t unfinished = 0;
    const struct tally_cells *cells = trace->annotation_totals.cells;
    for (size_t i = 1; trace->annotations && i <= cells->last; i++) {
        const struct tally_cell *cell = &cells->cell[i];
        uint32_t kind = cell_function(cell);
        if (cell_part(cell))
            continue;
        counts[kind < ANNOTATION_SHORT ? kind : ANNOTATION_RANGE] +=
            cell->words[SUM_TIMED] + cell->words[SUM_UNFINISHED];
        unfinished += cell->words[SUM_UNFINISHED];
    }
    uint64_t begun = GREATER(counts[ANNOTATION_BEGUN], counts[ANNOTATION_ENDED]);
    bool has_told_steps = counts[ANNOTATION_STEP];
    return (struct annotation_counts){
        .ranges = counts[ANNOTATION_RANGE] + begun,
        .marks = counts[ANNOTATION_MARK],
        .steps = counts[has_told_steps ? ANNOTATION_STEP : ANNOTATION_EXECUTION_STEP],
        .models = counts[ANNOTATION_MODEL_LOAD] + counts[ANNOTATION_MODEL_EXECUTION],
        .operators = counts[ANNOTATION_OPERATOR],
        .unclosed = unfinished + begun - counts[ANNOTATION_ENDED],
        .stray_ends = counts[ANNOTATION_STRAY_END],
        .has_told_steps = has_told_steps,
    };
}

/* In the totals, the end of a range that began in a pause hides one that never ended. */
struct annotation_counts annotations_count_exactly(const struct trace *trace)
{
    struct annotation_counts counts = annotations_count(trace);
    if (!counts.ranges || !trace->was_paused || trace->annotation_rows != trace->annotations ||
        !tally_row(&trace->annotation_totals, ANNOTATION_ENDED)[0])
        return counts;
    struct annotation_counts exact = counts;
    exact.ranges = exact.unclosed = 0;
    struct annotations annotations;
    struct trace_set set = trace_set_of(trace, 1, NULL);
    annotations_open(&annotations, &set);
    for (const struct annotation *each; (each = annotations_next(&annotations));) {
        exact.ranges += annotation_is_range(each);
        exact.unclosed += each->is_unclosed;
    }
    return annotations_close(&annotations) ? counts : exact;
}
