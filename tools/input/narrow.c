/* A narrowed trace borrows all from the whole one but its totals, and the lists that have times. */
#include "tools/input/narrow.h"

#include <stdlib.h>

#include "dump/read/calls.h"

static void borrow(struct trace *trace)
{
    struct vector *borrowed[] = {
        &trace->functions,   &trace->strings, &trace->unseen, &trace->devices, &trace->modules,
        &trace->stacks,      &trace->labels,  &trace->text,   &trace->recent,  &trace->in_memory,
        &trace->open_scopes, &trace->lists,   &trace->timing};
    for (size_t i = 0; i < COUNT_OF(borrowed); i++)
        borrowed[i]->capacity = 0;
    trace->buckets = trace->rings = trace->chunks = trace->open = trace->windows =
        (struct vector){0};
}

/* Returns the number of records in the window, and `reach_ns` is the last end of those before. */
static uint64_t fold_rows(struct trace *trace, enum record_kind kind, struct tally *totals,
                          uint64_t *reach_ns, int *error)
{
    must(tally_init(totals, NULL, TALLY_MAX_CELLS));
    struct trace from_start = *trace;
    from_start.from_ns = 0;
    struct trace_set set = trace_set_of(&from_start, 1, NULL);
    struct rows rows;
    rows_open(&rows, &set, kind);
    uint64_t count = 0;
    uint64_t first_ns = trace->to_ns;
    for (struct stored_row row; rows_next(&rows, &row);) {
        uint64_t delay = kind == RECORD_KIND_SPAN ? span_words(&row)[SPAN_WORD_DELAY] : 0;
        uint64_t end_ns = trace_time(trace, row.record[0] + delay + record_duration(row.record));
        bool is_open = flags_say_running(record_get(row.record, FIELD_FLAGS, 0));
        if (row.start_ns >= trace->from_ns ||
            (kind == RECORD_KIND_ANNOTATION && (is_open || end_ns > trace->from_ns))) {
            count += tally_fold(totals, (struct records){row.record, record_words(row.record)});
            first_ns = LESSER(first_ns, row.start_ns);
        } else {
            *reach_ns = GREATER(*reach_ns, end_ns);
        }
    }
    *reach_ns = kind == RECORD_KIND_CALL ? LESSER(*reach_ns, first_ns) : *reach_ns;
    int read_error = rows_close(&rows);
    *error = *error ? *error : read_error ? read_error : totals->error;
    return count;
}

static void cut_windows(struct trace *trace, const struct trace *whole)
{
    trace->recorded_ns = 0;
    VECTOR_EACH (struct period, window, whole->windows) {
        struct period cut = {GREATER(window->start_ns, trace->from_ns),
                             LESSER(window->end_ns, trace->to_ns), window->on_ns};
        if (cut.start_ns >= cut.end_ns)
            continue;
        cut.on_ns = LESSER(cut.on_ns, cut.end_ns - cut.start_ns);
        trace->recorded_ns += cut.on_ns;
        *VECTOR_ADD(trace->windows, struct period) = cut;
    }
}

static int narrow(struct trace *trace, const struct trace *whole, uint64_t from_ns, uint64_t to_ns)
{
    *trace = *whole;
    borrow(trace);
    trace->is_narrowed = true;
    trace->from_ns = from_ns;
    trace->to_ns = to_ns;
    trace->wall_ns = LESSER(whole->wall_ns, to_ns);
    VECTOR_EACH (struct trace_chunk, each, whole->chunks)
        if (trace_time(trace, each->chunk.earliest) < to_ns)
            *VECTOR_ADD(trace->chunks, struct trace_chunk) = *each;
    VECTOR_EACH (struct thread_call, open, whole->open)
        if (trace_time(trace, open->call.start) < to_ns)
            *VECTOR_ADD(trace->open, struct thread_call) = *open;

    int error = 0;
    uint64_t in_call_ns = from_ns;
    trace->calls = trace->rows =
        fold_rows(trace, RECORD_KIND_CALL, &trace->totals, &in_call_ns, &error);
    /* The rest of a call that began before the window is not time outside calls. */
    trace->from_ns = GREATER(from_ns, in_call_ns);
    trace->spans = trace->span_rows = trace->spans_asked =
        fold_rows(trace, RECORD_KIND_SPAN, &trace->span_totals, &trace->earlier_work_ns, &error);
    trace->annotations = trace->annotation_rows =
        fold_rows(trace, RECORD_KIND_ANNOTATION, &trace->annotation_totals, &(uint64_t){0}, &error);
    trace->counted_only = 0;
    trace->overhead_ns =
        (uint64_t)((uint128)whole->overhead_ns * trace->rows / GREATER(whole->rows, 1));
    cut_windows(trace, whole);
    return error;
}

int inputs_narrow(struct inputs *inputs, const struct period *windows)
{
    struct inputs *whole = must_have(malloc(sizeof(*whole)));
    *whole = *inputs;
    inputs->whole = whole;
    inputs->seen = (struct set){0};
    inputs->paused = (struct vector){0};
    inputs->traces = must_have(calloc(inputs->count, sizeof(*inputs->traces)));
    uint64_t origin_unix_ns = traces_origin_unix_ns(whole->traces, whole->count);
    int error = 0;
    for (size_t i = 0; i < inputs->count && !error; i++) {
        uint64_t offset_ns = trace_offset_ns(&whole->traces[i], origin_unix_ns);
        error = narrow(&inputs->traces[i], &whole->traces[i],
                       windows[i].start_ns - LESSER(offset_ns, windows[i].start_ns),
                       windows[i].end_ns - LESSER(offset_ns, windows[i].end_ns));
        if (!error && inputs->count > 1)
            trace_compact(&inputs->traces[i]);
    }
    return error;
}
