/* Keeps each lane's state, tells the rules of its calls, and then replays them. */
#include <stdlib.h>

#include "dump/read/windows.h"
#include "tools/findings/rule.h"

/* Beyond this many, all start afresh. */
#define KEPT_LANES 4096
#define KEPT_STREAMS 512

/* A thread that takes longer than this between queries has slept or worked. */
#define REST_NS (10 * MICROSECOND)

#define MANY_SIGHTINGS 1024

static COLD void enter_window(struct process_state *process, uint64_t now_ns)
{
    uint64_t offset_ns = process->traced->offset_ns;
    uint64_t pause_ns = windows_next_pause_ns(process->trace, now_ns - offset_ns);
    process->window++;
    process->window_end_ns = pause_ns == NEVER ? NEVER : offset_ns + pause_ns;
    process->active_ns = NEVER;
    replay_restart(&process->replay);
}

static void end_lane(struct sweep *sweep, struct lane_state **lane)
{
    if (!*lane)
        return;
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        free((*lane)->of_rule[rule]);
    free(*lane);
    *lane = NULL;
    sweep->lane_count--;
}

void lanes_end(struct sweep *sweep)
{
    VECTOR_EACH (struct lane_state *, lane, sweep->lanes)
        end_lane(sweep, lane);
}

/* What a lane did before a pause tells nothing of what follows it. */
static COLD struct lane_state *start_lane(struct sweep *sweep, struct process_state *process,
                                          uint32_t number)
{
    if (sweep->lane_count > KEPT_LANES)
        lanes_end(sweep);
    if (set_count(&process->replay.lanes) > KEPT_LANES)
        replay_restart(&process->replay);
    struct lane_state **lane = VECTOR_AT(sweep->lanes, struct lane_state *, number);
    end_lane(sweep, lane);
    *lane = state_new(sizeof(**lane));
    (*lane)->window = process->window;
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        (*lane)->of_rule[rule] = state_new(rules[rule]->lane_size);
    sweep->lane_count++;
    return *lane;
}

ALWAYS_INLINE void add_to_lull(struct lull *lull, const struct operation *call)
{
    lull->calls_ns += call->duration_ns;
    if (call->duration_ns > lull->longest_ns) {
        lull->longest_ns = call->duration_ns;
        lull->longest = call->function->name;
    }
}

ALWAYS_INLINE void see_other(struct process_state *process, const struct operation *call)
{
    process->asked += call->stream != NO_ORDINAL;
    if (UNLIKELY(call->function->traits & TRAIT_CALLS_BACK))
        replay_note_callback(&process->replay, call);
    if (!(call->marks & MARK_IS_INNER))
        add_to_lull(&process->lull, call);
}

ALWAYS_INLINE void note_work(const struct event *event)
{
    struct process_state *process = event->process;
    const struct operation *call = event->call;
    process->works++;
    process->asked++;
    if (event->role == ROLE_LAUNCH) {
        process->launches++;
        process->is_timed = call->span_count;
    }
    if (call->span_count && call->spans->device) {
        process->device = call->spans->device;
        uint64_t *end_ns = VECTOR_AT(event->sweep->device_ends_ns, uint64_t, process->device);
        *end_ns = GREATER(*end_ns, call->spans->start_ns + call->device_ns);
    }
}

ALWAYS_INLINE void note(const struct event *event)
{
    struct process_state *process = event->process;
    bool is_work = 1U << event->role & ROLES_OF_WORK;
    if (is_work)
        note_work(event);
    if (is_work || event->spins || (event->role == ROLE_WAIT && !event->is_in_vain)) {
        process->active_ns = process->active_ns == NEVER
                                 ? event->end_ns
                                 : GREATER(process->active_ns, event->end_ns);
        process->lull = (struct lull){0};
    } else if (event->role == ROLE_BUILD) {
        process->lull.build_ns += event_ns(event);
    } else {
        process->asked += event->role != ROLE_WAIT && event->call->stream != NO_ORDINAL;
        add_to_lull(&process->lull, event->call);
    }
    event->lane->last_end_ns = event->end_ns;
    event->lane->last_role = event->role;
}

ALWAYS_INLINE void tell(struct sweep *sweep, struct process_state *process,
                        const struct operation *call, enum role role)
{
    struct lane_state *lane = *VECTOR_AT(sweep->lanes, struct lane_state *, call->lane);
    if (UNLIKELY(!lane || lane->window != process->window))
        lane = start_lane(sweep, process, call->lane);
    struct replay *replay = &process->replay;
    if (UNLIKELY(set_count(&replay->streams) > KEPT_STREAMS))
        replay_restart(replay);
    struct event event = {sweep,          process,
                          lane,           call,
                          role,           phase_at(process->traced, call->start_ns),
                          call->start_ns, .end_ns = call->start_ns + call->duration_ns};
    /* A wait that comes back "not ready" had a time limit. */
    if (role == ROLE_WAIT && event_status(&event))
        event.role = ROLE_QUERY;
    event.spins = event.role == ROLE_QUERY && lane->last_role == ROLE_QUERY &&
                  event.start_ns <= lane->last_end_ns + REST_NS;
    halt_judge(&event);
    replay_enter(replay, call);
    FIELDS_EACH (rule, sweep->listeners[event.role])
        rules[rule]->see(&event, lane->of_rule[rule], process->of_rule[rule]);
    if (event.ends_halt) {
        lane->halt = (struct halt){0};
        replay_forget_waits(replay);
    }
    if (event.spins)
        replay_hold_up(replay, less_or_zero(event.end_ns, lane->last_end_ns));
    uint64_t drained = replay_call(replay, call, event.role);
    note(&event);
    halt_update(&event, drained);
}

/* Of the ranges that close between two works, the one that fills most of that time. */
static void see_scope(struct sweep *sweep, const struct scope_event *event)
{
    const struct annotation *range = &event->annotation;
    struct lane_state *lane = *VECTOR_AT(sweep->lanes, struct lane_state *, event->thread->number);
    if (event->change != SCOPE_CLOSES || !lane || !annotation_is_range(range))
        return;
    uint64_t since_ns = sweep->processes[event->thread->process->number].active_ns;
    uint64_t ns = less_or_zero(range->end_ns, GREATER(range->start_ns, since_ns));
    struct filling_range *best = &lane->filling_range;
    /* An outer range closes later, and must explain much more than one inside it. */
    if (best->since_ns != since_ns || ns / 3 * 2 > best->ns)
        *best = (struct filling_range){since_ns, ns, LESSER(range->label, LABEL_LIMIT) + 1};
}

ALWAYS_INLINE enum role role_of(const struct operation *call)
{
    if (UNLIKELY(call->flags & (FLAG_FAILED | FLAG_UNFINISHED | FLAG_DEFERRED)))
        return call->flags & FLAG_FAILED && !(call->marks & MARK_IS_INNER) ? ROLE_FAILURE
                                                                           : ROLE_OTHER;
    return call->function->role;
}

bool sweep_see(const struct task *task, const struct batch *batch)
{
    struct sweep *sweep = task->state;
    const struct operation *const *calls = (const void *)batch->outer_calls.data;
    size_t count = VECTOR_COUNT(batch->outer_calls, void *);
    const struct scope_event *scopes = VECTOR_ITEMS(batch->events, struct scope_event);
    size_t scope_count = VECTOR_COUNT(batch->events, struct scope_event);
    size_t scope = 0;
    bool has_many_sightings = sweep->book.counts[LAUNCH_BOUND] >= MANY_SIGHTINGS;
    for (size_t i = 0; i < count; i++) {
        if (has_many_sightings && i % PREFETCHED_CALLS == 0)
            sightings_prefetch(&sweep->book, calls + i, LESSER(count - i, PREFETCHED_CALLS));
        const struct operation *call = calls[i];
        for (; scope < scope_count && (scopes[scope].change != SCOPE_CLOSES ||
                                       scopes[scope].annotation.end_ns <= call->start_ns);
             scope++)
            see_scope(sweep, &scopes[scope]);
        struct process_state *process = &sweep->processes[call->thread->process->number];
        if (UNLIKELY(call->start_ns >= process->window_end_ns))
            enter_window(process, call->start_ns);
        enum role role = role_of(call);
        if (role == ROLE_OTHER)
            see_other(process, call);
        else
            tell(sweep, process, call, role);
    }
    for (; scope < scope_count; scope++)
        see_scope(sweep, &scopes[scope]);
    return true;
}
