/* sync-per-launch: waits between launches whose results the host does not fetch, or for nothing. */
#include "tools/findings/rule.h"

/* Launches between two waits that still count as "nearly every launch". */
#define FEW_LAUNCHES 2
#define LEAST_STREAK 8

enum { AFTER_LAUNCH, IN_VAIN };

struct cycle {
    uint64_t launch_ns; /* of the last launch */
    uint32_t kernel;
    uint64_t quickest_launch_ns;
    uint64_t streak;
    bool has_waited; /* and a launch would show that the wait was needless */
    struct spot place;
    struct amounts wait;
    struct amounts held; /* until the streak is long enough */
};

/* About what it takes to wake a device and then its host. A processor has to wake threads. */
static uint64_t round_trip_ns(const struct process_state *process)
{
    return (process->has_cpu_device ? 25 : 10) * MICROSECOND;
}

static void see_launch(const struct event *event, struct cycle *cycle)
{
    cycle->launch_ns = event_ns(event);
    cycle->kernel = event->call->kernel;
    if (!cycle->quickest_launch_ns || cycle->launch_ns < cycle->quickest_launch_ns)
        cycle->quickest_launch_ns = cycle->launch_ns;
    if (!cycle->has_waited)
        return;
    cycle->has_waited = false;
    amounts_add(&cycle->held, cycle->wait);
    if (++cycle->streak < LEAST_STREAK)
        return;
    claim_add(claim_at(event, SYNC_PER_LAUNCH, AFTER_LAUNCH, cycle->place),
              less_or_zero(event->start_ns, cycle->held.involved_ns), event->start_ns, cycle->held);
    cycle->held = (struct amounts){0};
}

static void see_wait(const struct event *event, struct cycle *cycle)
{
    const struct stretch *stretch = &event->thread->stretch;
    uint64_t cycle_ns = cycle->launch_ns + event_ns(event);
    uint64_t saving_ns = event_exposed(event, less_or_zero(cycle_ns, cycle->quickest_launch_ns));
    uint64_t idle_ns = less_or_zero(event->end_ns, stretch->start_ns + stretch->busy_ns);
    uint64_t limit_ns =
        stretch->timed == stretch->launches ? idle_ns : round_trip_ns(event->process);
    /* The first launch of a kernel may have to compile it, which is no cost of the wait. */
    if (cycle->streak < LEAST_STREAK)
        limit_ns = LESSER(limit_ns, round_trip_ns(event->process));
    cycle->has_waited = true;
    cycle->place = spot_of(event->call);
    cycle->place.after = cycle->kernel;
    cycle->wait = (struct amounts){1, 0, cycle_ns, LESSER(saving_ns, limit_ns), stretch->launches};
}

/* Waiting for an event while later launches run is how a pipeline works. */
static bool drains(const struct event *event)
{
    const struct process_state *process = event->process;
    return event->device != NO_ORDINAL || event->stream != NO_ORDINAL || !process->pending_count ||
           process->pending[0].launches <= event->thread->stretch.launches;
}

static void see(const struct event *event, void *of_thread, void *of_process)
{
    struct cycle *cycle = of_thread;
    uint64_t launches = event->thread->stretch.launches;
    bool is_wait = event->role == ROLE_WAIT;
    if (event->role == ROLE_LAUNCH) {
        see_launch(event, cycle);
    } else if (event->is_in_vain) {
        uint64_t saving_ns =
            event_exposed(event, LESSER(event_ns(event), round_trip_ns(event->process)));
        claim_add(claim_at(event, SYNC_PER_LAUNCH, IN_VAIN, spot_of(event->call)), event->start_ns,
                  event->end_ns, (struct amounts){1, 0, event_ns(event), saving_ns, 0});
    } else if (is_wait && launches && launches <= FEW_LAUNCHES && drains(event) &&
               !event->thread->has_just_read) {
        see_wait(event, cycle);
    } else if (event->direction == DIRECTION_D2H || (is_wait && launches)) {
        cycle->has_waited = false;
        cycle->streak = 0;
        cycle->held = (struct amounts){0};
    }
}

/* Totals have no order, so any copy or map may be what a wait was for. */
static void see_totals(struct sweep *sweep, struct process_state *process,
                       const struct totals *totals)
{
    const struct total *waits = totals_largest(totals, ROLE_WAIT);
    const struct total *launches = totals_largest(totals, ROLE_LAUNCH);
    uint64_t fetches = 0;
    VECTOR_EACH (struct total, total, totals->items) {
        enum role role = total->role;
        if (role == ROLE_COPY || (role == ROLE_OTHER_WORK && total->category == CATEGORY_MEMORY))
            fetches = GREATER(fetches, total->calls);
    }
    if (process->trace->rows || !waits || !launches ||
        waits->calls < launches->calls / FEW_LAUNCHES)
        return;
    uint64_t count = less_or_zero(LESSER(waits->calls, launches->calls), fetches);
    uint64_t saving_ns = count * LESSER(total_percentile(waits, 50).number, round_trip_ns(process));
    claim_total(sweep, process, SYNC_PER_LAUNCH, AFTER_LAUNCH, waits,
                (struct amounts){count, 0, waits->total_ns, saving_ns, launches->calls});
}

static void describe(struct out *out, const struct amounts *sum, const struct claim *largest)
{
    if (largest->key == IN_VAIN)
        out_format(out, "%s waits with nothing pending take %s", readable_count(sum->count).text,
                   readable_time(sum->involved_ns).text);
    else
        out_format(out, "%s waits for %s launches, with no copy to the host; each round takes %s",
                   readable_count(sum->count).text, readable_count(sum->other).text,
                   readable_time(sum->involved_ns / sum->count).text);
}

const struct rule rule_sync_per_launch = {
    .name = "sync-per-launch",
    .advice = "Queue all the work, and wait only where the host needs a result.",
    .goes_by = GOES_BY_ALL_WORK,
    .roles = ROLES_OF_WORK | ROLE(WAIT),
    .thread_size = sizeof(struct cycle),
    .see = see,
    .see_totals = see_totals,
    .least_count = 32,
    .least_percent = 2,
    .describe = describe,
};
