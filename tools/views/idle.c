/*
 * Gaps with the same calls on both sides are taken together. The samples in any of them then share
 * out the time of all, so a gap need not be long enough to have one.
 */
#include "tools/views/idle.h"

#include <stdlib.h>

#include "tools/base/render.h"
#include "tools/sample/host_samples.h"
#include "tools/symbols/sources.h"

/* A shorter gap is the making of the next call. No sample falls into one. */
#define LONG_GAP_NS 1000000

/* A call that takes longer than this has done more than to return, or has waited. */
#define LONG_CALL_NS 50000

#define NAME_WIDTH 60

enum gap_kind { GAP_SHORT, GAP_LONG, GAP_IN_CALL };

struct gap_side {
    const char *function; /* null at the process's start and end */
    uint32_t stack;
    uint32_t range;
};

struct gap_group {
    struct gap_side before; /* these two only for a long gap */
    uint32_t during;        /* as a range */
    uint16_t kind;
    uint16_t phase;
    struct gap_side after;

    uint64_t idle_ns;
    uint64_t sampled_ns;
};

struct process_gaps {
    const struct traced_process *process;
    struct recorded_clock clock;
    uint64_t busy_until_ns;
    uint64_t in_calls_ns; /* of the gap since then, which have their own groups */
    uint64_t last_end_ns;
    bool has_work;
    bool has_waited; /* so that the device is known to be idle */
    struct gap_side last;
    struct gap_side current;
    uint32_t during;
    uint64_t during_ns;
    struct set groups;
    struct gap_group *recent[256]; /* of the short gaps */
    struct host_samples samples;
    struct set votes;
};

static void start(const struct task *task)
{
    struct process_gaps **all = task->state;
    *all = must_have(calloc(task->part->traces.count, sizeof(**all)));
    for (size_t i = 0; i < task->part->traces.count; i++) {
        struct process_gaps *gaps = &(*all)[i];
        const struct traced_process *process = gaps->process = &task->part->processes[i];
        const struct trace *trace = process->trace;
        gaps->clock.recorded = &task->analysis->recorded;
        gaps->has_work = trace->is_narrowed && trace->from_ns;
        gaps->busy_until_ns =
            process->offset_ns +
            (trace->is_narrowed ? GREATER(trace->from_ns, trace->earlier_work_ns) : 0);
        host_samples_load(&gaps->samples, trace, process->offset_ns);
    }
}

ALWAYS_INLINE uint16_t phase_of(const struct process_gaps *gaps, uint64_t time_ns)
{
    const struct traced_process *process = gaps->process;
    if (!process->steady_steps)
        return gaps->has_work ? IDLE_STEADY : IDLE_START_UP;
    uint64_t step_ns = (process->steady_end_ns - process->steady_start_ns) / process->steady_steps;
    return time_ns < process->steady_start_ns           ? IDLE_START_UP
           : time_ns < process->steady_end_ns + step_ns ? IDLE_STEADY
                                                        : IDLE_TEARDOWN;
}

static struct gap_group *group_of(struct process_gaps *gaps, const struct gap_group *key)
{
    return set_at(&gaps->groups, key, offsetof(struct gap_group, idle_ns), sizeof(*key));
}

ALWAYS_INLINE uint64_t recorded_between(struct process_gaps *gaps, uint64_t from_ns, uint64_t to_ns)
{
    uint64_t before_ns = recorded_until(&gaps->clock, from_ns);
    return from_ns < to_ns ? recorded_until(&gaps->clock, to_ns) - before_ns : 0;
}

static uint64_t add_time_in_call(struct process_gaps *gaps, struct gap_side call, uint64_t from_ns,
                                 uint64_t to_ns)
{
    uint64_t ns = recorded_between(gaps, GREATER(from_ns, gaps->busy_until_ns), to_ns);
    struct gap_group key = {.kind = GAP_IN_CALL, .phase = phase_of(gaps, from_ns), .after = call};
    if (ns)
        group_of(gaps, &key)->idle_ns += ns;
    return ns;
}

static void add_long_gap(struct process_gaps *gaps, struct period gap, uint16_t phase, uint32_t tid)
{
    uint32_t during = gaps->during_ns >= gap.on_ns / 2 ? gaps->during : 0;
    struct gap_group *group = group_of(
        gaps, &(struct gap_group){.before = gaps->last, during, GAP_LONG, phase, gaps->current});
    group->idle_ns += gap.on_ns;
    group->sampled_ns += host_samples_vote(&gaps->samples, &gaps->votes, group, gap, tid,
                                           (uint32_t)gaps->process->trace->process.pid);
}

/* The work of the call in hand starts at `end_ns`. */
ALWAYS_INLINE void end_gap(struct process_gaps *gaps, uint64_t call_ns, uint64_t end_ns,
                           uint32_t tid)
{
    /* A flight recorder's first row is not the first call. */
    if (UNLIKELY(!gaps->has_work) && trace_dropped(gaps->process->trace))
        return;
    if (UNLIKELY(end_ns > GREATER(call_ns, gaps->busy_until_ns) + LONG_CALL_NS))
        gaps->in_calls_ns += add_time_in_call(gaps, gaps->current, call_ns, end_ns);
    uint64_t ns = recorded_between(gaps, gaps->busy_until_ns, end_ns);
    ns -= LESSER(gaps->in_calls_ns, ns);
    uint16_t phase = phase_of(gaps, gaps->busy_until_ns);
    if (UNLIKELY(ns >= LONG_GAP_NS)) {
        add_long_gap(gaps, (struct period){gaps->busy_until_ns, end_ns, ns}, phase, tid);
    } else if (ns) {
        struct gap_side after = {gaps->current.function, gaps->current.stack, 0};
        struct gap_group **group =
            &gaps->recent[slot_of((uintptr_t)after.function + after.stack, 8)];
        if (!*group || (*group)->phase != phase ||
            memcmp(&(*group)->after, &after, sizeof(after)) != 0)
            *group = group_of(gaps, &(struct gap_group){.phase = phase, .after = after});
        (*group)->idle_ns += ns;
    }
}

ALWAYS_INLINE void note_busy(struct process_gaps *gaps, uint64_t until_ns)
{
    gaps->busy_until_ns = GREATER(gaps->busy_until_ns, until_ns);
    gaps->in_calls_ns = gaps->during_ns = 0;
}

/* A wait that blocks shows that the device had work until its end. Of other gaps, only long ones
 * are worth a doubt. */
ALWAYS_INLINE void see_untimed(struct process_gaps *gaps, const struct operation *call, bool waits)
{
    uint64_t end_ns = operation_end_ns(call);
    if (operation_is_work(call)) {
        if (!call->waiting_ns &&
            (gaps->has_waited || call->start_ns >= gaps->busy_until_ns + LONG_GAP_NS))
            end_gap(gaps, call->start_ns, call->start_ns, call->thread->tid);
        note_busy(gaps, end_ns);
        gaps->has_work = true;
        gaps->has_waited = call->waiting_ns || call->flags & FLAG_BLOCKS;
    } else if (call->function->role == ROLE_QUERY ? record_has(call->record, FIELD_STATUS)
                                                  : waits && call->duration_ns >= LONG_CALL_NS) {
        note_busy(gaps, end_ns);
    }
    gaps->has_waited |= waits;
}

ALWAYS_INLINE bool see_call(void *state, const struct operation *call)
{
    struct process_gaps *gaps = *(struct process_gaps **)state + call->thread->process->number;
    enum role role = call->function->role;
    bool waits = role == ROLE_WAIT;
    bool gives_work = role == ROLE_LAUNCH || role == ROLE_COPY || role == ROLE_OTHER_WORK;
    struct gap_side side = {call->function->name, call->stack, call->range};
    if (!(call->marks & MARK_REPEATS) && (gives_work || (waits && !call->level))) {
        gaps->last = gaps->current;
        gaps->current = side;
        gaps->last_end_ns = GREATER(gaps->last_end_ns, operation_end_ns(call));
    } else if (UNLIKELY(call->duration_ns >= LONG_CALL_NS) && !call->level &&
               (role != ROLE_OTHER || !(call->marks & MARK_HAS_INNER))) {
        gaps->in_calls_ns += add_time_in_call(gaps, side, call->start_ns, operation_end_ns(call));
    }
    if (!operation_trace(call)->spans)
        see_untimed(gaps, call, waits);
    for (size_t i = 0; i < call->span_count; i++) {
        const struct device_span *span = &call->spans[i];
        if (span->start_ns > gaps->busy_until_ns)
            end_gap(gaps, span->start_ns - span->delay_ns, span->start_ns, call->thread->tid);
        note_busy(gaps, span->start_ns + span->duration_ns);
        gaps->has_work = true;
    }
    return true;
}

/* An outer range closes later, and must explain much more than one inside it. */
static bool see_event(void *state, const struct scope_event *event)
{
    struct process_gaps *gaps = *(struct process_gaps **)state + event->thread->process->number;
    const struct annotation *range = &event->annotation;
    uint64_t from_ns = GREATER(range->start_ns, gaps->busy_until_ns);
    if (event->change == SCOPE_CLOSES && annotation_is_range(range) && range->end_ns > from_ns &&
        (range->end_ns - from_ns) / 3 * 2 > gaps->during_ns) {
        gaps->during_ns = range->end_ns - from_ns;
        gaps->during = LESSER(range->label, LABEL_LIMIT) + 1;
    }
    return true;
}

static bool see(const struct task *task, const struct batch *batch)
{
    return batch_each(batch, task->state, see_call, see_event);
}

static void add_row(struct idle_result *result, struct idle_row wanted, struct out *activity)
{
    struct idle_row *row =
        set_at(&result->rows, &wanted, offsetof(struct idle_row, idle_ns), sizeof(wanted));
    row->idle_ns += wanted.idle_ns;
    if (wanted.idle_ns < row->activity_ns)
        return;
    row->activity = text_keep(out_string(activity));
    row->activity_ns = wanted.idle_ns;
}

static void write_side(struct out *out, struct sources *sources, const char *word,
                       struct gap_side side)
{
    struct source caller = sources_caller(sources, side.stack);
    if (!side.function)
        return;
    out_format(out, "%s%s ", out->size ? ", " : "", word);
    if (caller.line)
        out_source(out, &caller);
    else
        out_symbol(out, side.function, NAME_WIDTH);
    if (side.range) {
        out_text(out, " in ");
        out_name(out, label_name(sources->trace, side.range - 1), NAME_WIDTH);
    }
}

static void add_group(struct idle_result *result, struct sources *sources,
                      const struct gap_group *group, uint64_t idle_ns)
{
    if (!group->after.function && !group->before.function)
        return;
    struct source caller = sources_caller(sources, group->after.stack);
    OUT_STRING(where, 1024);
    OUT_STRING(activity, 256);
    if (group->during) {
        out_text(&where, "in ");
        out_name(&where, label_name(sources->trace, group->during - 1), NAME_WIDTH);
    }
    if (group->kind == GAP_LONG || (group->kind == GAP_SHORT && !caller.line)) {
        write_side(&where, sources, "after", group->before);
        write_side(&where, sources, "before", group->after);
    } else {
        out_text(&where, caller.label ? caller.label : group->after.function);
    }
    out_text(&activity, group->kind == GAP_IN_CALL ? "in "
                        : group->kind == GAP_SHORT ? "prepares "
                                                   : "outside the runtime");
    if (group->kind != GAP_LONG)
        out_symbol(&activity, group->after.function, NAME_WIDTH);
    add_row(result,
            (struct idle_row){.file = caller.line ? caller.file : NULL,
                              caller.line,
                              text_keep(out_string(&where)),
                              group->phase,
                              idle_ns},
            &activity);
}

static void end_process(struct idle_result *result, struct process_gaps *gaps)
{
    const struct traced_process *process = gaps->process;
    /* A call that has not returned may be waiting for work. */
    gaps->busy_until_ns = GREATER(gaps->busy_until_ns, gaps->last_end_ns);
    uint64_t ns = recorded_between(gaps, gaps->busy_until_ns, process->end_ns);
    gaps->last = gaps->current;
    gaps->current = (struct gap_side){0};
    result->has_holes |= trace_dropped(process->trace) > 0;
    if (gaps->has_work && !process->trace->open.size && !trace_dropped(process->trace) &&
        ns >= gaps->in_calls_ns + LONG_GAP_NS)
        add_long_gap(gaps,
                     (struct period){gaps->busy_until_ns, process->end_ns, ns - gaps->in_calls_ns},
                     process->trace->is_narrowed ? IDLE_STEADY : IDLE_TEARDOWN, 0);
    struct sources sources = {.trace = process->trace};
    SET_EACH (const struct gap_group, group, gaps->groups)
        if (gaps->has_work && !group->sampled_ns)
            add_group(result, &sources, group, group->idle_ns);
    SET_EACH (const struct vote, vote, gaps->votes) {
        const struct gap_group *group = vote->key;
        const struct host_place *place = vote->place;
        OUT_STRING(activity, 256);
        out_activity(&activity, place, vote->waits);
        uint64_t ns_of_vote =
            (uint64_t)((uint128)group->idle_ns * vote->weight_ns / GREATER(group->sampled_ns, 1));
        if (place->line)
            add_row(
                result,
                (struct idle_row){
                    .file = place->file, place->line, place->function, group->phase, ns_of_vote},
                &activity);
        else
            add_group(result, &sources, group, ns_of_vote);
    }
    result->has_bounds |= gaps->has_work && !process->trace->spans;
    sources_free(&sources);
    set_free(&gaps->groups);
    set_free(&gaps->votes);
    host_samples_free(&gaps->samples);
}

static void merge(const struct task *task, void *result)
{
    struct process_gaps *all = *(struct process_gaps **)task->state;
    for (size_t i = 0; i < task->part->traces.count; i++)
        end_process(result, &all[i]);
    free(all);
}

static void release(void *result)
{
    set_free(&((struct idle_result *)result)->rows);
}

const struct analyzer idle_analyzer = {NEEDS_WAITS | NEEDS_SCOPES | NEEDS_LOOP,
                                       GROUP_NONE,
                                       sizeof(struct process_gaps *),
                                       sizeof(struct idle_result),
                                       start,
                                       see,
                                       merge,
                                       .release = release};
