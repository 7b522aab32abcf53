/* Turns rows into events. */
#include <search.h>
#include <stdlib.h>

#include "dump/windows.h"
#include "tools/command.h"
#include "tools/findings/rule.h"
#include "tools/progress.h"

/* Beyond this many, all threads start afresh. */
#define THREAD_LIMIT 4096

static void tell(struct event *event)
{
    struct thread_state *thread = event->thread;
    pending_judge(event);
    FIELDS_EACH (rule, event->sweep->listeners[event->role])
        rules[rule]->see(event, thread->of_rule[rule], event->process->of_rule[rule]);
    pending_update(event);
    thread->last_end_ns = event->end_ns;
    thread->setup_ns = 0;
}

static void release_outer(struct thread_state *thread)
{
    if (thread->outer_nested > 0)
        tell(&thread->outer);
    thread->outer_nested = 0;
}

/* A rule that keeps nothing gets null. */
static void *new_state(size_t size)
{
    return size ? must_have(calloc(1, size)) : NULL;
}

static void end_thread(struct thread_state *thread)
{
    release_outer(thread);
    stretch_end(thread, thread->last_end_ns, 0);
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        free(thread->of_rule[rule]);
}

static void end_threads(struct sweep *sweep)
{
    for (size_t i = 0; sweep->threads.count && i < 1UL << sweep->threads.bits; i++) {
        struct thread_state *thread = (void *)sweep->threads.entries[i].value;
        if (sweep->threads.entries[i].first) {
            end_thread(thread);
            free(thread);
        }
    }
    map_free(&sweep->threads);
}

/* What a thread did before a pause tells nothing of what follows it. */
static NEVER_INLINE struct thread_state *thread_of(struct sweep *sweep,
                                                   struct process_state *process, uint64_t tid)
{
    if (sweep->threads.count > THREAD_LIMIT)
        end_threads(sweep);
    uint64_t *slot = map_at(&sweep->threads, (uintptr_t)process, tid);
    must(sweep->threads.error);
    struct thread_state *thread = (void *)*slot;
    if (thread && thread->window == process->window)
        return thread;
    uint64_t serial = thread ? thread->serial : ++sweep->thread_serial;
    if (thread)
        end_thread(thread);
    else
        *slot = (uintptr_t)(thread = must_have(malloc(sizeof(*thread))));
    *thread = (struct thread_state){.serial = serial, .window = process->window};
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        thread->of_rule[rule] = new_state(rules[rule]->thread_size);
    return thread;
}

static COLD void enter_window(struct process_state *process, uint64_t now_ns)
{
    uint64_t pause_ns = windows_next_pause_ns(process->trace, now_ns - process->offset_ns);
    process->window++;
    process->window_end_ns = pause_ns == NEVER ? NEVER : process->offset_ns + pause_ns;
    process->pending_count = 0;
    process->has_untimed = false;
}

/* Fills in what the event still lacks, from its own row or from one that it handed on. */
static void absorb(struct event *event, const struct timed_row *timed)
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
        release_outer(thread);
        return false;
    }
    if (thread->outer_nested <= 0)
        return true;
    if (role == thread->outer.role || timed->has_span)
        absorb(&thread->outer, timed);
    uint64_t own_ticks = less_or_zero(call->duration, call_get(call, FIELD_NESTED, 0));
    if (own_ticks >= (uint64_t)thread->outer_nested)
        release_outer(thread);
    else
        thread->outer_nested -= (int64_t)own_ticks;
    return true;
}

static void see_other(struct process_state *process, struct thread_state *thread,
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
    *event = (struct event){.sweep = sweep,
                            .process = process,
                            .thread = thread,
                            .traits = traits,
                            /* A wait that comes back "not ready" had a time limit. */
                            .role = role == ROLE_WAIT && status ? ROLE_QUERY : role,
                            .place = {call_get(call, FIELD_STACK, 0), NULL, NULL, traits->name},
                            .start_ns = row->start_ns,
                            .end_ns = row->start_ns + row->duration_ns,
                            .device = NOT_KNOWN,
                            .stream = call_get(call, FIELD_STREAM, NOT_KNOWN),
                            .shape = slot_of(call->work.words[2], 64) ^ call->work.words[3],
                            .status = status,
                            .allocated = NOT_KNOWN};
    absorb(event, timed);
    thread->outer_depth = call_get(call, FIELD_DEPTH, 0);
    thread->outer_nested = (int64_t)(call_get(call, FIELD_NESTED, 0) & INT64_MAX);
    if (!thread->outer_nested)
        tell(event);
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

static int see_rows(struct sweep *sweep)
{
    const struct inputs *inputs = sweep->inputs;
    const struct trace *trace = NULL;
    struct process_state *process = NULL;
    struct thread_state *thread = NULL;
    uint64_t tid = 0;
    struct timed_rows rows;
    timed_rows_open(&rows, inputs->traces, inputs->count, progress_show);
    for (const struct timed_row *timed; (timed = timed_rows_next(&rows));) {
        const struct row *row = timed->row;
        if (UNLIKELY(!timed->id || row->call.function >=
                                       VECTOR_COUNT(row->trace->functions, struct trace_function)))
            continue;
        if (!thread || row->trace != trace || row->tid != tid ||
            row->start_ns >= process->window_end_ns) {
            trace = row->trace;
            tid = row->tid;
            process = &sweep->processes[trace - inputs->traces];
            if (row->start_ns >= process->window_end_ns)
                enter_window(process, row->start_ns);
            thread = thread_of(sweep, process, tid);
        }
        see_row(sweep, process, thread, timed);
    }
    end_threads(sweep);
    return timed_rows_close(&rows);
}

static void start_process(struct process_state *process, const struct trace *trace,
                          uint64_t origin_unix_ns)
{
    size_t count = VECTOR_COUNT(trace->functions, struct trace_function);
    process->trace = trace;
    process->offset_ns = trace->process.origin.unix_ns - origin_unix_ns;
    process->traits = new_state(count * sizeof(struct traits));
    for (size_t id = 0; id < count; id++) {
        struct trace_function function = trace_function(trace, id);
        process->traits[id] = traits_of(trace_text(trace, function.api),
                                        trace_text(trace, function.name), function.category);
    }
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        process->of_rule[rule] = new_state(rules[rule]->process_size);
}

static void end_process(struct sweep *sweep, struct process_state *process)
{
    struct totals totals = {0};
    bool lacks_rows = process->trace->rows < process->trace->calls;
    if (lacks_rows)
        must(totals_merge(&totals, process->trace, 1));
    for (size_t rule = 0; rule < RULE_COUNT; rule++) {
        if (rules[rule]->finish)
            rules[rule]->finish(sweep, process, process->of_rule[rule]);
        if (rules[rule]->see_totals && lacks_rows)
            rules[rule]->see_totals(sweep, process, &totals);
        free(process->of_rule[rule]);
    }
    totals_free(&totals);
    free(process->traits);
}

int sweep_run(struct sweep *sweep, const struct inputs *inputs)
{
    *sweep = (struct sweep){.inputs = inputs};
    sweep->processes = must_have(calloc(inputs->count, sizeof(*sweep->processes)));
    busy_init(&sweep->devices, inputs);
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        FIELDS_EACH (role, rules[rule]->roles)
            sweep->listeners[role] |= 1U << rule;
    uint64_t origin_unix_ns = traces_origin_unix_ns(inputs->traces, inputs->count);
    for (size_t i = 0; i < inputs->count; i++)
        start_process(&sweep->processes[i], &inputs->traces[i], origin_unix_ns);
    int error = see_rows(sweep);
    for (size_t i = 0; i < inputs->count; i++)
        end_process(sweep, &sweep->processes[i]);
    return error;
}

void sweep_free(struct sweep *sweep)
{
    tdestroy(sweep->claim_tree, free);
    vector_free(&sweep->claims);
    busy_free(&sweep->devices);
    free(sweep->processes);
}
