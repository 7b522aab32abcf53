/* Walks the calls once, and hands what lies in the window to an encoder. */
#include "tools/export/timeline.h"

#include "dump/base/heap.h"
#include "dump/read/timed_rows.h"
#include "tools/base/messages.h"
#include "tools/export/annotation_slices.h"
#include "tools/export/counters.h"
#include "tools/export/lanes.h"
#include "tools/export/slices.h"
#include "tools/export/viewer_load.h"

/* With more work than this queued at once, some may take a lane that it would not need. */
#define WAITING_LIMIT 16384

struct execution {
    struct row row;
    uint64_t id;
    uint64_t end_ns;
    bool has_arrow;
    struct execution *next_free;
};

/*
 * Executions come in the order of their calls, which is not the order that they ran in. Each waits
 * until the calls have passed its start, since no later call's work can begin before that.
 */
struct waiting {
    struct pair heap[WAITING_LIMIT]; /* {start in ns, execution} */
    size_t count;
    struct execution *free;
    size_t used;
    struct execution executions[WAITING_LIMIT];
};

struct walk {
    struct tracks tracks;
    struct waiting *waiting;
    struct viewer_load load;
    struct slice slice;

    /* Whose the last call was. */
    const struct trace *trace;
    uint64_t tid;
    struct track *thread;
};

static void put_first_execution(struct walk *walk)
{
    struct waiting *waiting = walk->waiting;
    struct execution *execution = (struct execution *)waiting->heap[0].value;
    struct slice *slice = &walk->slice;
    slice->start_ns = waiting->heap[0].key;
    slice->end_ns = execution->end_ns;
    slice->arrow = execution->has_arrow ? ARROW_IN : ARROW_NONE;
    slice->arrow_id = execution->id;
    slice_describe_execution(slice, &execution->row, execution->id);
    lanes_put(&walk->tracks, tracks_stream(&walk->tracks, &execution->row), slice);
    viewer_load_note(&walk->load, walk->tracks.encoder->out, slice, execution->row.start_ns);

    heap_pop(waiting->heap, waiting->count--, NULL);
    execution->next_free = waiting->free;
    waiting->free = execution;
}

static void add_execution(struct walk *walk, const struct timed_row *timed, bool has_arrow)
{
    struct waiting *waiting = walk->waiting;
    uint64_t call_ns = LESSER(timed->row->start_ns, TIME_LIMIT_NS);
    while (waiting->count == WAITING_LIMIT || (waiting->count && waiting->heap[0].key <= call_ns))
        put_first_execution(walk);
    struct execution *execution = waiting->free;
    if (execution)
        waiting->free = execution->next_free;
    else
        execution = &waiting->executions[waiting->used++];

    /* Of two slices that start alike a viewer may take either first, and then lose the arrow. */
    uint64_t start_ns = GREATER(LESSER(timed->span_start_ns, TIME_LIMIT_NS), call_ns + has_arrow);
    uint64_t end_ns = LESSER(timed->span_start_ns + timed->span_ns, TIME_LIMIT_NS);
    execution->row = *timed->row;
    execution->id = timed->id;
    execution->end_ns = GREATER(end_ns, start_ns);
    execution->has_arrow = has_arrow;
    heap_push(waiting->heap, waiting->count++, (struct pair){start_ns, (uintptr_t)execution}, NULL);
}

/* Converted as an instant: a rounded start plus a rounded duration may stick out of its caller. */
ALWAYS_INLINE uint64_t end_of(const struct tracks *tracks, const struct row *row)
{
    const struct call *call = &row->call;
    return tracks_offset_ns(tracks, row->trace) +
           (row_is_running(row) ? row->trace->wall_ns
                                : trace_time(row->trace, call->start + call->duration));
}

ALWAYS_INLINE struct track *thread_of(struct walk *walk, const struct trace *trace, uint64_t tid)
{
    if (UNLIKELY(tid != walk->tid || trace != walk->trace)) {
        walk->thread = tracks_thread(&walk->tracks, trace, tid);
        walk->trace = trace;
        walk->tid = tid;
    }
    return walk->thread;
}

ALWAYS_INLINE void put_call(struct walk *walk, const struct timed_row *timed, bool has_arrow)
{
    const struct row *row = timed->row;
    struct slice *slice = &walk->slice;
    uint64_t end_ns = end_of(&walk->tracks, row);
    slice->start_ns = LESSER(row->start_ns, TIME_LIMIT_NS);
    slice->end_ns = GREATER(LESSER(end_ns, TIME_LIMIT_NS), slice->start_ns);
    slice->arrow = has_arrow ? ARROW_OUT : ARROW_NONE;
    slice->arrow_id = timed->id;
    slice_describe_call(slice, row, timed->id);
    lanes_put(&walk->tracks, thread_of(walk, row->trace, row->tid), slice);
    viewer_load_note(&walk->load, walk->tracks.encoder->out, slice, slice->start_ns);
}

ALWAYS_INLINE void put_row(struct walk *walk, const struct selection *selection,
                           const struct timed_row *timed)
{
    if (UNLIKELY(call_is(&timed->row->call, FLAG_ALLOCATES | FLAG_FREES)))
        counters_note_memory(&walk->tracks, timed->row);
    bool has_call = timed->id && selection_admits_row(selection, timed->row);
    bool has_execution =
        timed->has_span && selection_admits(selection, timed->span_start_ns, timed->span_ns);
    if (has_call)
        put_call(walk, timed, has_execution);
    if (has_execution)
        add_execution(walk, timed, has_call);
}

/* Gives the slice its times, and returns whether it is wanted. */
static bool admit(struct walk *walk, uint64_t start_ns, uint64_t end_ns)
{
    struct slice *slice = &walk->slice;
    slice->start_ns = LESSER(start_ns, TIME_LIMIT_NS);
    slice->end_ns = GREATER(LESSER(end_ns, TIME_LIMIT_NS), slice->start_ns);
    return selection_admits(walk->tracks.selection, start_ns, slice->end_ns - slice->start_ns);
}

static void put_on(struct walk *walk, struct track *track)
{
    lanes_put(&walk->tracks, track, &walk->slice);
    viewer_load_note(&walk->load, walk->tracks.encoder->out, &walk->slice, walk->slice.start_ns);
}

static void put_annotation(struct walk *walk, const struct annotation *annotation)
{
    if (admit(walk, annotation->start_ns, annotation->end_ns) &&
        slice_describe_annotation(&walk->slice, annotation))
        put_on(walk, annotation->kind == ANNOTATION_BEGUN
                         ? tracks_strip(&walk->tracks, annotation->trace, STRIP_RANGES)
                         : thread_of(walk, annotation->trace, annotation->tid));
}

static void put_step(void *context, const struct step *step)
{
    struct walk *walk = context;
    if (!admit(walk, step->start_ns,
               step->start_ns + (step->duration_ns == NOT_KNOWN ? 0 : step->duration_ns)))
        return;
    slice_describe_step(&walk->slice, step);
    put_on(walk, tracks_strip(&walk->tracks, step->trace, STRIP_STEPS));
}

static void put_pause(struct walk *walk, const struct trace *trace, uint64_t start_ns,
                      uint64_t end_ns, bool is_partial)
{
    uint64_t offset_ns = tracks_offset_ns(&walk->tracks, trace);
    if (start_ns == end_ns || !admit(walk, offset_ns + start_ns, offset_ns + end_ns))
        return;
    slice_describe_pause(&walk->slice, is_partial);
    lanes_put(&walk->tracks, tracks_strip(&walk->tracks, trace, STRIP_PAUSES), &walk->slice);
}

static void put_pauses(struct walk *walk, const struct trace *trace)
{
    uint64_t end_ns = 0;
    VECTOR_EACH (struct period, window, trace->windows) {
        put_pause(walk, trace, end_ns, window->start_ns, false);
        if (window->on_ns < window->end_ns - window->start_ns)
            put_pause(walk, trace, window->start_ns, window->end_ns, true);
        end_ns = window->end_ns;
    }
    put_pause(walk, trace, end_ns, trace->wall_ns, false);
}

static int put_calls(struct walk *walk, const struct selection *selection)
{
    const struct out *out = walk->tracks.encoder->out;
    struct timed_rows rows;
    timed_rows_open(&rows, selection->traces, selection->count, selection->progress);
    for (const struct timed_row *timed; !out->error && (timed = timed_rows_next(&rows));) {
        if (UNLIKELY(timed->row->start_ns > selection->to_ns))
            break;
        put_row(walk, selection, timed);
    }
    return timed_rows_close(&rows);
}

/* A step's end is known only when it is over, which may be past the selection. */
static int put_calls_and_annotations(struct walk *walk, const struct selection *selection)
{
    const struct out *out = walk->tracks.encoder->out;
    bool has_steps = steps_were_recorded(selection->traces, selection->count);
    struct steps steps;
    steps_open(&steps, selection->traces, selection->count, (struct step_names){{0}}, put_step,
               walk);
    struct scoped_rows rows;
    scoped_rows_open(&rows, selection->traces, selection->count, selection->progress);
    for (const struct scoped_row *each; !out->error && (each = scoped_rows_next(&rows));) {
        if (each->event == SCOPED_CLOSE)
            continue;
        if (has_steps)
            steps_note(&steps, each);
        if ((each->timed ? each->timed->row->start_ns : each->annotation->start_ns) >
            selection->to_ns) {
            if (steps_are_past(&steps, selection->to_ns))
                break;
        } else if (each->timed) {
            put_row(walk, selection, each->timed);
        } else {
            put_annotation(walk, each->annotation);
        }
    }
    steps_close(&steps);
    return scoped_rows_close(&rows);
}

int timeline_write(struct encoder *encoder, const struct selection *selection)
{
    struct walk walk = {.waiting = must_have(pages_map(sizeof(struct waiting)))};
    tracks_open(&walk.tracks, encoder, selection);
    bool has_annotations = false;
    for (size_t i = 0; i < selection->count; i++) {
        has_annotations |= selection->traces[i].annotation_rows > 0;
        put_pauses(&walk, &selection->traces[i]);
    }
    int error =
        has_annotations ? put_calls_and_annotations(&walk, selection) : put_calls(&walk, selection);
    while (walk.waiting->count)
        put_first_execution(&walk);
    counters_finish(&walk.tracks);
    tracks_close(&walk.tracks);
    pages_unmap(walk.waiting, sizeof(struct waiting));
    if (!error && !encoder->out->error)
        viewer_load_warn(&walk.load, encoder->out, selection);
    return error;
}
