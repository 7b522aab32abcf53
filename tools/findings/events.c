/* Keeps each lane's state, tells the rules of its calls, and then replays them. */
#include <stdlib.h>

#include "dump/read/windows.h"
#include "tools/findings/rule.h"

/* Beyond this many, all start afresh. */
#define KEPT_LANES 4096
#define KEPT_STREAMS 512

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

ALWAYS_INLINE void see_other(struct sweep *sweep, struct process_state *process,
                             const struct operation *call)
{
    process->asked += call->stream != NO_ORDINAL;
    if (UNLIKELY(call->function->traits & TRAIT_CALLS_BACK))
        replay_note_callback(&process->replay, call);
    struct lane_state *lane = *VECTOR_AT(sweep->lanes, struct lane_state *, call->lane);
    if (lane && !(call->marks & MARK_IS_INNER))
        lull_add_call(&lane->lull, call);
}

ALWAYS_INLINE bool is_first_launch(const struct event *event)
{
    uint64_t number = event_name_number(event);
    uint64_t *known = map_at(&event->process->launched, event->call->device + 1UL, number / 64);
    bool is_new = !(*known >> number % 64 & 1);
    *known |= (uint64_t)1 << number % 64;
    return is_new;
}

ALWAYS_INLINE void note_work(const struct event *event)
{
    struct process_state *process = event->process;
    const struct operation *call = event->call;
    struct lane_state *lane = event->lane;
    process->works++;
    lane->works++;
    if (event->role == ROLE_LAUNCH) {
        lane->has_launched = true;
        lane->device_slot = call->device % DEVICE_SLOTS;
        process->launches++;
        process->is_timed = call->span_count;
        process->last_launch =
            (struct last_launch){event->end_ns, call->lane, call->device, call->stream};
    }
    /* A small copy does not keep a device busy. */
    if (call->span_count && call->spans->device &&
        (event->role != ROLE_COPY || call->bytes > SMALL_COPY_BYTES)) {
        lane->device = call->spans->device;
        uint64_t *end_ns = VECTOR_AT(event->sweep->device_ends_ns, uint64_t, lane->device);
        struct device_span span = operation_extent(call);
        *end_ns = GREATER(*end_ns, span.start_ns + span.duration_ns);
    }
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
                          role,           phase_at(process, call->start_ns),
                          call->start_ns, .end_ns = operation_end_ns(call)};
    /* A wait that comes back "not ready" had a time limit. */
    if (role == ROLE_WAIT && event_status(&event))
        event.role = ROLE_QUERY;
    event.is_first_launch = role == ROLE_LAUNCH && is_first_launch(&event);
    halt_judge(&event);
    lull_judge(&event);
    bool leads =
        lane->has_launched || role == ROLE_LAUNCH || event.has_long_gap || !process->launches;
    replay_enter(replay, call, leads, event.follows_others);
    FIELDS_EACH (rule, sweep->listeners[event.role])
        rules[rule]->see(&event, lane->of_rule[rule], process->of_rule[rule]);
    if (event.ends_halt) {
        lane->halt = (struct halt){0};
        replay_forget_waits(replay);
    }
    if (event.polls)
        replay_hold_up(replay, less_or_zero(event.end_ns, event.gap_start_ns));
    uint64_t drained = replay_call(replay, call, event.role);
    if (1U << role & ROLES_OF_WORK)
        note_work(&event);
    process->asked +=
        1U << role & ROLES_OF_WORK || (role != ROLE_WAIT && call->stream != NO_ORDINAL);
    lane->last_end_ns = event.end_ns;
    lull_update(&event);
    halt_update(&event, drained);
}

static NEVER_INLINE void tell_read(struct sweep *sweep, struct process_state *process,
                                   const struct operation *call)
{
    struct operation calls[] = {{0}, *call};
    bool has_waited = halt_infer_wait(process, call, &calls[0]);
    calls[1].lane = has_waited ? calls[0].lane : call->lane;
    for (size_t i = !has_waited; i < COUNT_OF(calls); i++)
        tell(sweep, process, &calls[i], i ? ROLE_COPY : ROLE_WAIT);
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
            sightings_prefetch(sweep, calls + i, LESSER(count - i, PREFETCHED_CALLS));
        const struct operation *call = calls[i];
        for (; scope < scope_count && (scopes[scope].change != SCOPE_CLOSES ||
                                       scopes[scope].annotation.end_ns <= call->start_ns);
             scope++)
            lull_see_scope(sweep, &scopes[scope]);
        struct process_state *process = &sweep->processes[call->thread->process->number];
        if (UNLIKELY(call->start_ns >= process->window_end_ns))
            enter_window(process, call->start_ns);
        enum role role = role_of(call);
        if (role == ROLE_OTHER)
            see_other(sweep, process, call);
        else if (UNLIKELY(call->direction == DIRECTION_D2H) && role == ROLE_COPY)
            tell_read(sweep, process, call);
        else
            tell(sweep, process, call, role);
    }
    for (; scope < scope_count; scope++)
        lull_see_scope(sweep, &scopes[scope]);
    return true;
}
