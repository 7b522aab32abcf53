/* Turns rows into events. */
#include "dump/read/windows.h"
#include "tools/base/progress.h"
#include "tools/findings/rule.h"
#include "tools/stream/scoped_rows.h"

static COLD void enter_window(struct process_state *process, uint64_t now_ns)
{
    uint64_t pause_ns = windows_next_pause_ns(process->trace, now_ns - process->offset_ns);
    process->window++;
    process->window_end_ns = pause_ns == NEVER ? NEVER : process->offset_ns + pause_ns;
    process->pending_count = 0;
    process->has_untimed = false;
}

/* Fills in what the event still lacks, from its own row or from one that it handed on. */
ALWAYS_INLINE void absorb(struct event *event, const struct timed_row *timed)
{
    const struct row *row = timed->row;
    const struct call *call = &row->call;
    if (!event->place.kernel && call_has(call, FIELD_KERNEL))
        event->place.kernel = trace_string(row->trace, call_get(call, FIELD_KERNEL, 0));
    if (!event->bytes)
        event->bytes = call_get(call, FIELD_BYTES, 0);
    if (!event->direction)
        event->direction = (enum direction)call_get(call, FIELD_DIRECTION, 0);
    if (event->device == NOT_KNOWN)
        event->device = call_get(call, FIELD_DEVICE, NOT_KNOWN);
    if (event->allocated == NOT_KNOWN)
        event->allocated = call_get(call, FIELD_ALLOCATED, NOT_KNOWN);
    if (timed->has_span && !event->has_span) {
        struct device_queue *queue = busy_queue_of(&event->sweep->devices, row);
        event->use = queue ? queue->use : NULL;
        event->has_span = true;
        event->span_start_ns = timed->span_start_ns;
        event->span_ns = timed->span_ns;
    }
}

/* Returns whether the row lies inside a call that stands for it. */
static bool joins_outer(struct thread_state *thread, const struct timed_row *timed, enum role role)
{
    const struct call *call = &timed->row->call;
    if (call_get(call, FIELD_DEPTH, 0) <= thread->outer_depth ||
        timed->row->start_ns > thread->outer.end_ns || !thread->outer.thread) {
        thread_release(thread);
        return false;
    }
    if (thread->outer_nested <= 0)
        return true;
    if (role == thread->outer.role || timed->has_span)
        absorb(&thread->outer, timed);
    uint64_t own_ticks = less_or_zero(call->duration, call_get(call, FIELD_NESTED, 0));
    if (own_ticks >= (uint64_t)thread->outer_nested)
        thread_release(thread);
    else
        thread->outer_nested -= (int64_t)own_ticks;
    return true;
}

ALWAYS_INLINE void see_other(struct process_state *process, struct thread_state *thread,
                             const struct row *row)
{
    process->asked += call_has(&row->call, FIELD_STREAM);
    if (call_has(&row->call, FIELD_DEPTH))
        return;
    thread->setup_ns += call_has(&row->call, FIELD_NESTED) ? 0 : row->duration_ns;
    process->other_ns += row->duration_ns;
    if (row->duration_ns > process->longest_other_ns) {
        process->longest_other_ns = row->duration_ns;
        process->longest_other = process->traits[row->call.function].name;
    }
}

static NEVER_INLINE void see_event(struct sweep *sweep, struct process_state *process,
                                   struct thread_state *thread, const struct timed_row *timed,
                                   enum role role)
{
    const struct row *row = timed->row;
    const struct call *call = &row->call;
    const struct traits *traits = &process->traits[call->function];
    int64_t status = zigzag_decode(call_get(call, FIELD_STATUS, 0));
    struct event *event = &thread->outer;
    *event = (struct event){
        .sweep = sweep,
        .process = process,
        .thread = thread,
        .traits = traits,
        /* A wait that comes back "not ready" had a time limit. */
        .role = role == ROLE_WAIT && status ? ROLE_QUERY : role,
        .place = {.stack = call_get(call, FIELD_STACK, 0),
                  .range = thread->range ? annotation_name(&thread->range->annotation) : NULL,
                  .function = traits->name},
        .start_ns = row->start_ns,
        .end_ns = row->start_ns + row->duration_ns,
        .device = NOT_KNOWN,
        .stream = call_get(call, FIELD_STREAM, NOT_KNOWN),
        .shape = slot_of(call->work.words[2], 64) ^ call->work.words[3],
        .status = status,
        .fingerprint = call_get(call, FIELD_FINGERPRINT, NOT_KNOWN),
        .allocated = NOT_KNOWN};
    absorb(event, timed);
    thread->outer_depth = call_get(call, FIELD_DEPTH, 0);
    thread->outer_nested = (int64_t)(call_get(call, FIELD_NESTED, 0) & INT64_MAX);
    if (!thread->outer_nested)
        event_tell(event);
}

ALWAYS_INLINE void see_row(struct sweep *sweep, struct process_state *process,
                           struct thread_state *thread, const struct timed_row *timed)
{
    const struct call *call = &timed->row->call;
    enum role role = process->traits[call->function].role;
    if (UNLIKELY(call_has(call, FIELD_DEPTH) || thread->outer_nested) &&
        joins_outer(thread, timed, role))
        return;
    if (UNLIKELY(call_is(call, FLAG_FAILED | FLAG_UNFINISHED | FLAG_DEFERRED)))
        role =
            call_is(call, FLAG_FAILED) && !call_has(call, FIELD_DEPTH) ? ROLE_FAILURE : ROLE_OTHER;
    if (role == ROLE_OTHER)
        see_other(process, thread, timed->row);
    else
        see_event(sweep, process, thread, timed, role);
}

struct cursor {
    uint64_t offset_ns; /* of the origin that the rows count from */
    const struct trace *trace;
    uint64_t tid;
    struct process_state *process;
    struct thread_state *thread;
};

ALWAYS_INLINE void see_timed(struct sweep *sweep, struct cursor *at, const struct timed_row *timed,
                             const struct scope *range)
{
    struct row moved_row;
    struct timed_row moved;
    if (at->offset_ns) {
        moved_row = *timed->row;
        moved_row.start_ns += at->offset_ns;
        moved = *timed;
        moved.row = &moved_row;
        moved.span_start_ns += moved.has_span ? at->offset_ns : 0;
        timed = &moved;
    }
    const struct row *row = timed->row;
    if (UNLIKELY(!timed->id ||
                 row->call.function >= VECTOR_COUNT(row->trace->functions, struct trace_function)))
        return;
    if (!at->thread || row->trace != at->trace || row->tid != at->tid ||
        row->start_ns >= at->process->window_end_ns) {
        struct process_state *process = &sweep->processes[row->trace - sweep->parts.inputs.traces];
        if (row->start_ns >= process->window_end_ns)
            enter_window(process, row->start_ns);
        *at = (struct cursor){at->offset_ns, row->trace, row->tid, process,
                              thread_of(sweep, process, row->tid)};
    }
    at->thread->range = range;
    see_row(sweep, at->process, at->thread, timed);
}

static int read_calls(struct sweep *sweep, const struct rank_part *part, struct cursor at)
{
    struct timed_rows rows;
    timed_rows_open(&rows, part->traces, part->count, part->is_all ? progress_show : NULL);
    for (const struct timed_row *timed; (timed = timed_rows_next(&rows));)
        see_timed(sweep, &at, timed, NULL);
    return timed_rows_close(&rows);
}

static int read_calls_in_ranges(struct sweep *sweep, const struct rank_part *part, struct cursor at)
{
    struct scoped_rows rows;
    scoped_rows_open(&rows, part->traces, part->count, part->is_all ? progress_show : NULL);
    for (const struct scoped_row *each; (each = scoped_rows_next(&rows));)
        if (each->event == SCOPED_CALL)
            see_timed(sweep, &at, each->timed, each->thread->range);
    return scoped_rows_close(&rows);
}

int events_read(struct sweep *sweep, const struct rank_part *part, uint64_t origin_unix_ns)
{
    bool has_annotations = false;
    for (size_t i = 0; i < part->count; i++)
        has_annotations |= part->traces[i].annotation_rows > 0;
    struct cursor at = {.offset_ns =
                            traces_origin_unix_ns(part->traces, part->count) - origin_unix_ns};
    int error = (has_annotations ? read_calls_in_ranges : read_calls)(sweep, part, at);
    threads_end(sweep);
    return error;
}
