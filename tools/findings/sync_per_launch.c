/* sync-per-launch: waits between launches whose results the host does not fetch, or for nothing. */
#include "tools/findings/rule.h"

/* Launches between two waits that still count as "nearly every launch". */
#define FEW_LAUNCHES 2

enum { AFTER_LAUNCH, IN_VAIN };

static void see(const struct event *event, void *of_lane, void *of_process)
{
    const struct halt *halt = &event->lane->halt;
    if (event->is_in_vain) {
        uint64_t ns = LESSER(event_ns(event), (uint64_t)event->process->replay.round_trip_ns);
        fix_removes(event, SYNC_PER_LAUNCH, ns);
        amounts_add(&sighting_at(event, SYNC_PER_LAUNCH, IN_VAIN, spot_of(event->call))->amounts,
                    (struct amounts){1, 0, event_ns(event), ns, 0});
    } else if (event->ends_halt && halt->launches && !halt->reads && !halt->is_hidden) {
        fix_removes_halt(event, SYNC_PER_LAUNCH);
        struct spot place = halt->place;
        place.after = event->lane->last_kernel;
        amounts_add(&sighting_at(event, SYNC_PER_LAUNCH, AFTER_LAUNCH, place)->amounts,
                    (struct amounts){1, 0, halt->blocked_ns, halt->blocked_ns, halt->launches});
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
    uint64_t saving_ns =
        count * LESSER(total_percentile(waits, 50).number, (uint64_t)process->replay.round_trip_ns);
    sighting_process(sweep, process, SYNC_PER_LAUNCH, AFTER_LAUNCH, waits->name,
                     (struct amounts){count, 0, waits->total_ns, 0, launches->calls}, saving_ns);
}

static void describe(struct out *out, const struct amounts *sum, const struct sighting *largest)
{
    if (largest->key == IN_VAIN)
        out_format(out, "%s waits with nothing pending take %s", readable_count(sum->count).text,
                   readable_time(sum->involved_ns).text);
    else
        out_format(out, "%s waits for %s launches, with no copy to the host; each takes %s",
                   readable_count(sum->count).text, readable_count(sum->other).text,
                   readable_time(sum->involved_ns / sum->count).text);
}

const struct rule rule_sync_per_launch = {
    .name = "sync-per-launch",
    .advice = "Queue all the work, and wait only where the host needs a result.",
    .goes_by = GOES_BY_ALL_WORK,
    .roles = ROLES_OF_WORK | ROLE(WAIT),
    .see = see,
    .see_totals = see_totals,
    .least_count = 32,
    .least_percent = 2,
    .describe = describe,
};
