/* Follows the time in which a process neither gives work nor waits, and what fills it. */
#include "tools/findings/rule.h"

/* The system's scheduler or a garbage collector stops a thread for less than this. */
#define LONGEST_INTERRUPTION_NS (20 * MILLISECOND)

/* A gap that comes at the same place after as much work as the last time is part of the loop. */
static bool recurs(const struct event *event)
{
    struct process_state *process = event->process;
    uint64_t place = event_name_number(event) << 32 ^ event->lane->last_kernel;
    struct recurrence *last = &process->recurrences[slot_of(place, RECURRENCE_BITS)];
    uint64_t distance = process->works - last->works;
    bool is_regular = distance <= last->distance + last->distance / 8 &&
                      distance >= last->distance - last->distance / 8;
    *last = (struct recurrence){process->works, distance};
    /* It takes three to tell. */
    return is_regular || ++process->irregular_gaps <= 2;
}

void lull_judge(struct event *event)
{
    const struct lull *lull = &event->process->lull;
    /* A first build has to be made at some time, and a repeated one has its own rule. */
    event->gap_ns = less_or_zero(less_or_zero(event->start_ns, event->process->active_ns),
                                 lull->build_ns + lull->removed_ns);
    if (LIKELY(event->gap_ns < LONG_GAP_NS) || !event_ends_lull(event))
        return;
    bool is_among_launches = lull->follows_launch && event_fits_a_graph(event);
    event->has_long_gap =
        !is_among_launches || event->gap_ns >= LONGEST_INTERRUPTION_NS || recurs(event);
}

void lull_update(const struct event *event)
{
    struct process_state *process = event->process;
    const struct operation *call = event->call;
    if (event_ends_lull(event)) {
        process->active_ns = process->active_ns == NEVER
                                 ? event->end_ns
                                 : GREATER(process->active_ns, event->end_ns);
        process->lull = (struct lull){.removed_ns = less_or_zero(call->own_ns, call->own_inside_ns),
                                      .follows_launch = event_fits_a_graph(event)};
    } else if (event->role == ROLE_BUILD) {
        process->lull.build_ns += event_ns(event);
    } else {
        lull_add_call(&process->lull, call);
    }
}

void lull_see_scope(struct sweep *sweep, const struct scope_event *event)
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
