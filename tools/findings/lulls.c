/* Follows the time in which a lane neither gives work nor waits, and what fills it. */
#include "tools/findings/rule.h"

/* The system's scheduler or a garbage collector stops a thread for less than this. */
#define LONGEST_INTERRUPTION_NS (20 * MILLISECOND)

/* A thread that takes longer than this between queries has slept or worked. */
#define REST_NS (10 * MICROSECOND)

/* A lane that lets so many works of the others pass has been waiting for them. */
#define MANY_WORKS 1000

/* A gap that comes at the same place after as much work as the last time is part of the loop. */
static bool recurs(const struct event *event)
{
    const struct lane_state *lane = event->lane;
    uint64_t place = event_name_number(event) << 32 ^ lane->last_kernel ^ event->call->lane << 20;
    struct recurrence *last = &event->process->recurrences[slot_of(place, RECURRENCE_BITS)];
    uint64_t distance = lane->works - last->works;
    bool is_regular = distance <= last->distance + last->distance / 8 &&
                      distance >= last->distance - last->distance / 8;
    *last = (struct recurrence){lane->works, distance};
    return is_regular;
}

/* A few queries are questions. Many, or one that is repeated until the answer is yes, are a wait.
 */
static bool polls(const struct event *event)
{
    struct queries *last = &event->lane->queries;
    uint64_t subject = record_get(event->call->record, FIELD_HANDLE, event->call->stream);
    bool is_repeat = last->repeats && last->subject == subject;
    bool insists = is_repeat && last->was_in_vain;
    bool has_rested = event->start_ns > event->lane->last_end_ns + REST_NS;
    *last = (struct queries){has_rested ? 1 : last->restless + 1, is_repeat ? last->repeats + 1 : 1,
                             subject, event_status(event) != 0};
    return insists || last->repeats >= 4 || last->restless >= 16;
}

void lull_judge(struct event *event)
{
    struct process_state *process = event->process;
    struct lane_state *lane = event->lane;
    const struct lull *lull = &lane->lull;
    if (UNLIKELY(event->role == ROLE_QUERY))
        event->polls = polls(event);
    else
        lane->queries.restless = lane->queries.repeats = 0;
    event->gap_start_ns = !lane->has_launched || process->works - lull->works >= MANY_WORKS
                              ? process->active_ns
                              : GREATER(lull->since_ns, process->driven_ns[lane->device_slot]);
    event->follows_others = event->gap_start_ns != lull->since_ns;
    /* A first build has to be made at some time, and a repeated one has its own rule. */
    event->gap_ns = less_or_zero(less_or_zero(event->start_ns, event->gap_start_ns),
                                 process->build_ns - lull->build_ns + lull->removed_ns);
    if (LIKELY(event->gap_ns < LONG_GAP_NS) || !event_ends_lull(event) || event->polls)
        return;
    event->gap_recurs = recurs(event);
    bool is_among_launches = lull->follows_launch && event_fits_a_graph(event);
    /* It takes three gaps to tell whether they recur. */
    event->has_long_gap = !is_among_launches || event->gap_ns >= LONGEST_INTERRUPTION_NS ||
                          event->gap_recurs || ++process->irregular_gaps <= 2;
}

void lull_update(const struct event *event)
{
    struct process_state *process = event->process;
    struct lane_state *lane = event->lane;
    const struct operation *call = event->call;
    if (event->role == ROLE_BUILD) {
        process->build_ns += event_ns(event);
        return;
    }
    if (!event_ends_lull(event)) {
        lull_add_call(&lane->lull, call);
        return;
    }
    process->active_ns =
        process->active_ns == NEVER ? event->end_ns : GREATER(process->active_ns, event->end_ns);
    if (lane->has_launched || event->has_long_gap) {
        uint64_t *driven_ns =
            &process
                 ->driven_ns[lane->has_launched ? lane->device_slot : call->device % DEVICE_SLOTS];
        *driven_ns = GREATER(*driven_ns, event->end_ns);
    }
    lane->lull =
        (struct lull){event->end_ns, process->works, process->build_ns, event_fits_a_graph(event),
                      .removed_ns = less_or_zero(call->own_ns, call->own_inside_ns)};
}

void lull_see_scope(struct sweep *sweep, const struct scope_event *event)
{
    const struct annotation *range = &event->annotation;
    struct lane_state *lane = *VECTOR_AT(sweep->lanes, struct lane_state *, event->thread->number);
    if (event->change != SCOPE_CLOSES || !lane || !annotation_is_range(range))
        return;
    uint64_t ns = less_or_zero(range->end_ns, GREATER(range->start_ns, lane->lull.since_ns));
    /* An outer range closes later, and must explain much more than one inside it. */
    if (ns / 3 * 2 > lane->lull.range_ns) {
        lane->lull.range_ns = ns;
        lane->lull.range = LESSER(range->label, LABEL_LIMIT) + 1;
    }
}
