/* Hands what lies in the window to an encoder. */
#include "tools/export/timeline.h"

#include "dump/base/heap.h"
#include "dump/read/calls.h"
#include "tools/base/messages.h"
#include "tools/export/annotation_slices.h"
#include "tools/export/counters.h"
#include "tools/export/formats.h"
#include "tools/export/lanes.h"
#include "tools/export/slices.h"
#include "tools/export/viewer_load.h"
#include "tools/symbols/sources.h"

/* With more work than this queued at once, some may take a lane that it would not need. */
#define WAITING_LIMIT 16384

struct execution {
    struct row row;
    uint64_t id;
    uint64_t end_ns;
    struct text line;
    enum category category;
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

    struct vector threads; /* their tracks, or null */
    struct vector sources; /* by process */
    struct map lines;      /* by process and stack: a text, which may be empty */
    struct steps steps;
    bool has_steps;
};

static struct text line_of(struct walk *walk, const struct operation *call, uint64_t stack)
{
    uint64_t *line = map_at(&walk->lines, (uintptr_t)call->thread->process, stack);
    if (UNLIKELY(!*line)) {
        struct sources *sources =
            VECTOR_AT(walk->sources, struct sources, call->thread->process->number);
        sources->trace = operation_trace(call);
        struct source caller = sources_caller(sources, stack);
        OUT_STRING(text, NAME_MAX_LENGTH + 1);
        if (caller.line)
            out_format(&text, "%s:%u", caller.file, caller.line);
        *line = (uintptr_t)text_keep(out_string(&text));
    }
    return (struct text){TEXT_LINES + stack % STACK_LIMIT, (const char *)*line};
}

ALWAYS_INLINE void add_line(struct slice *slice, struct text line)
{
    if (line.text && *line.text)
        slice_add(slice, KEY_LINE, FORM_TEXT)->text = line;
}

static void put_first_execution(struct walk *walk)
{
    struct waiting *waiting = walk->waiting;
    struct execution *execution = (struct execution *)waiting->heap[0].value;
    struct slice *slice = &walk->slice;
    slice->start_ns = waiting->heap[0].key;
    slice->end_ns = execution->end_ns;
    slice->arrow = execution->has_arrow ? ARROW_IN : ARROW_NONE;
    slice->arrow_id = execution->id;
    slice_describe_execution(slice, &execution->row, execution->id, execution->category);
    add_line(slice, execution->line);
    lanes_put(&walk->tracks, tracks_stream(&walk->tracks, &execution->row), slice);
    viewer_load_note(&walk->load, walk->tracks.encoder->out, slice, execution->row.start_ns);

    heap_pop(waiting->heap, waiting->count--, NULL);
    execution->next_free = waiting->free;
    waiting->free = execution;
}

static void add_execution(struct walk *walk, const struct row *row, const struct operation *call,
                          const struct device_span *span, bool has_arrow)
{
    struct waiting *waiting = walk->waiting;
    uint64_t call_ns = LESSER(row->start_ns, TIME_LIMIT_NS);
    while (waiting->count == WAITING_LIMIT || (waiting->count && waiting->heap[0].key <= call_ns))
        put_first_execution(walk);
    struct execution *execution = waiting->free;
    if (execution)
        waiting->free = execution->next_free;
    else
        execution = &waiting->executions[waiting->used++];

    /* Of two slices that start alike a viewer may take either first, and then lose the arrow. */
    uint64_t start_ns = GREATER(LESSER(span->start_ns, TIME_LIMIT_NS), call_ns + has_arrow);
    uint64_t end_ns = LESSER(span->start_ns + span->duration_ns, TIME_LIMIT_NS);
    execution->row = *row;
    execution->category = row_take_work(&execution->row, span);
    execution->id = call->id;
    uint64_t stack = span->item ? span->item->stack : call->stack;
    execution->line = stack ? line_of(walk, call, stack) : (struct text){0};
    execution->end_ns = GREATER(end_ns, start_ns);
    execution->has_arrow = has_arrow;
    heap_push(waiting->heap, waiting->count++, (struct pair){start_ns, (uintptr_t)execution}, NULL);
}

/* Converted as an instant: a rounded start plus a rounded duration may stick out of its caller. */
ALWAYS_INLINE uint64_t end_of(const struct tracks *tracks, const struct row *row)
{
    const struct call *call = &row->call;
    return tracks_offset_ns(tracks, row->trace) +
           (row_is_running(row) ? row->trace->wall_ns : trace_time(row->trace, call_end(call)));
}

ALWAYS_INLINE struct track *thread_of(struct walk *walk, const struct host_thread *thread)
{
    struct track **track = VECTOR_AT(walk->threads, struct track *, thread->number);
    if (UNLIKELY(!*track))
        *track = tracks_thread(&walk->tracks, thread->process->trace, thread->tid);
    return *track;
}

ALWAYS_INLINE void put_call(struct walk *walk, const struct operation *call, const struct row *row,
                            bool has_arrow)
{
    struct slice *slice = &walk->slice;
    uint64_t end_ns = end_of(&walk->tracks, row);
    slice->start_ns = LESSER(row->start_ns, TIME_LIMIT_NS);
    slice->end_ns = GREATER(LESSER(end_ns, TIME_LIMIT_NS), slice->start_ns);
    slice->arrow = has_arrow ? ARROW_OUT : ARROW_NONE;
    slice->arrow_id = call->id;
    slice_describe_call(slice, row, call->id);
    if (call->stack)
        add_line(slice, line_of(walk, call, call->stack));
    lanes_put(&walk->tracks, thread_of(walk, call->thread), slice);
    viewer_load_note(&walk->load, walk->tracks.encoder->out, slice, slice->start_ns);
}

/* The arrow leads to the first of a call's spans that is wanted. */
ALWAYS_INLINE void put_operation(struct walk *walk, const struct operation *call)
{
    const struct selection *selection = walk->tracks.selection;
    struct row row;
    row_unpack(&row, &(struct stored_row){call->record, operation_trace(call), call->start_ns,
                                          call->thread->tid, 0});
    if (UNLIKELY(call->flags & (FLAG_ALLOCATES | FLAG_FREES)))
        counters_note_memory(&walk->tracks, &row);
    bool owes_call = call->id && selection_admits_call(selection, call);
    for (uint32_t i = 0; i < call->span_count; i++) {
        if (!selection_admits_span(selection, &call->spans[i], call->start_ns))
            continue;
        if (owes_call)
            put_call(walk, call, &row, true);
        add_execution(walk, &row, call, &call->spans[i], owes_call);
        owes_call = false;
    }
    if (owes_call)
        put_call(walk, call, &row, false);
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

static void put_annotation(struct walk *walk, const struct scope_event *event)
{
    const struct annotation *annotation = &event->annotation;
    if (admit(walk, annotation->start_ns, annotation->end_ns) &&
        slice_describe_annotation(&walk->slice, annotation))
        put_on(walk, annotation->kind == ANNOTATION_BEGUN
                         ? tracks_strip(&walk->tracks, annotation->trace, STRIP_RANGES)
                         : thread_of(walk, event->thread));
}

static void put_step(void *context, const struct step *step)
{
    struct walk *walk = context;
    const struct selection *selection = walk->tracks.selection;
    if ((selection->is_by_calls && step->start_ns < selection->from_ns) ||
        !admit(walk, step->start_ns,
               step->host_end_ns == NOT_KNOWN ? step->start_ns : step->host_end_ns))
        return;
    slice_describe_step(&walk->slice, step);
    put_on(walk, tracks_strip(&walk->tracks, step->process->trace, STRIP_STEPS));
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

/* A step's end is known only when it is over, which may be past the selection. */
ALWAYS_INLINE bool wants_more(const struct walk *walk, uint64_t time_ns)
{
    uint64_t to_ns = walk->tracks.selection->to_ns;
    return !walk->tracks.encoder->out->error &&
           (time_ns <= to_ns || !steps_are_past(&walk->steps, to_ns));
}

ALWAYS_INLINE bool see_call(void *state, const struct operation *call)
{
    struct walk *walk = state;
    if (walk->has_steps)
        steps_see_call(&walk->steps, call);
    if (LIKELY(call->start_ns <= walk->tracks.selection->to_ns))
        put_operation(walk, call);
    return wants_more(walk, call->start_ns);
}

ALWAYS_INLINE bool see_event(void *state, const struct scope_event *event)
{
    struct walk *walk = state;
    if (event->change == SCOPE_CLOSES)
        return true;
    if (walk->has_steps)
        steps_see_event(&walk->steps, event);
    if (event->annotation.start_ns <= walk->tracks.selection->to_ns)
        put_annotation(walk, event);
    return wants_more(walk, event->annotation.start_ns);
}

struct timeline_options {
    struct encoder *encoder;
    const struct selection *selection;
    struct viewer_load *load; /* for the answer */
};

/* Steps that are only found are shown when some of them are asked for. */
static bool has_steps(const struct selection *selection)
{
    bool has_any = selection->step_mark || selection->is_by_calls;
    for (size_t i = 0; i < selection->count; i++)
        has_any |= trace_step_count(&selection->traces[i]) > 0;
    return has_any;
}

static void start(const struct task *task)
{
    const struct timeline_options *options = task->options;
    struct walk *walk = task->state;
    walk->waiting = must_have(pages_map(sizeof(struct waiting)));
    walk->has_steps = has_steps(options->selection);
    steps_open(&walk->steps, task->part, (struct step_names){{options->selection->step_mark}},
               put_step, walk);
    tracks_open(&walk->tracks, options->encoder, options->selection);
    for (size_t i = 0; i < options->selection->count; i++)
        put_pauses(walk, &options->selection->traces[i]);
}

static bool see(const struct task *task, const struct batch *batch)
{
    return batch_each(batch, task->state, see_call, see_event);
}

static void end(const struct task *task, void *unused)
{
    struct walk *walk = task->state;
    steps_close(&walk->steps);
    while (walk->waiting->count)
        put_first_execution(walk);
    counters_finish(&walk->tracks);
    tracks_close(&walk->tracks);
    pages_unmap(walk->waiting, sizeof(struct waiting));
    vector_free(&walk->threads);
    VECTOR_EACH (struct sources, sources, walk->sources)
        sources_free(sources);
    vector_free(&walk->sources);
    map_free(&walk->lines);
    *((const struct timeline_options *)task->options)->load = walk->load;
}

int timeline_write(struct encoder *encoder, const struct selection *selection)
{
    const struct analyzer analyzer = {STEPS_NEED | NEEDS_RECORDS |
                                          (has_steps(selection) ? NEEDS_LOOP : 0),
                                      GROUP_ALL,
                                      sizeof(struct walk),
                                      0,
                                      start,
                                      see,
                                      .merge = end};
    struct viewer_load load;
    int error =
        export_run(selection, &analyzer, &(struct timeline_options){encoder, selection, &load});
    if (!error && !encoder->out->error)
        viewer_load_warn(&load, encoder->out, selection);
    return error;
}
