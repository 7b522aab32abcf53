/* launch-bound: launches in a row that the device finishes faster than the host can make them. */
#include "tools/findings/rule.h"

/* The first launches after a wait are sync-per-launch's. */
#define LEAST_BURST 4

/* A launch that takes this many times the quickest was held up by a full queue, or by the host. */
#define HELD_UP 8

struct burst {
    uint64_t quickest_ns;
    uint64_t short_launches; /* in a row */
    uint64_t last_span_end_ns;
    struct claim *claim;
};

static void see_launch(const struct event *event, struct burst *burst)
{
    uint64_t call_ns = event_ns(event);
    if (!burst->quickest_ns || call_ns < burst->quickest_ns)
        burst->quickest_ns = call_ns;
    uint64_t host_ns = call_ns + event->thread->setup_ns;
    /* A device's own time to start a kernel shows as a gap although the kernel was queued. */
    uint64_t gap_ns = less_or_zero(event->span_start_ns, burst->last_span_end_ns);
    bool is_short = event->has_span
                        ? event->span_ns < GREATER(host_ns, LESSER(gap_ns, HELD_UP * host_ns))
                        : call_ns <= HELD_UP * burst->quickest_ns;
    burst->last_span_end_ns = event->span_start_ns + event->span_ns;
    burst->claim = NULL;
    if (!is_short || event->thread->stretch.launches < LEAST_BURST)
        return;
    burst->short_launches++;
    burst->claim = claim_at(event, LAUNCH_BOUND, 0, spot_of(event->call));
    burst->claim->values[0] |= !event->has_span;
    claim_add_host(burst->claim, event, (struct amounts){1, 0, host_ns, host_ns, event->span_ns});
}

/* Of the wait after short kernels, whatever the device did not spend on them is their cost too. */
static void see_wait(const struct event *event, struct burst *burst)
{
    const struct stretch *stretch = &event->thread->stretch;
    if (burst->claim && stretch->timed == stretch->launches &&
        burst->short_launches > stretch->launches / 2)
        claim_add_host(
            burst->claim, event,
            (struct amounts){.involved_ns = event_ns(event), .saving_ns = event_ns(event)});
    burst->claim = NULL;
    burst->short_launches = 0;
}

static void see(const struct event *event, void *of_thread, void *of_process)
{
    if (event->role == ROLE_LAUNCH)
        see_launch(event, of_thread);
    else if (event->blocks)
        see_wait(event, of_thread);
}

static void describe(struct out *out, const struct amounts *sum, const struct claim *largest)
{
    out_format(out, "%s launches take %s each", readable_count(sum->count).text,
               readable_time(sum->involved_ns / sum->count).text);
    if (largest->values[0])
        out_text(out, ", and the device keeps up with them");
    else
        out_format(out, " for kernels of %s", readable_time(sum->other / sum->count).text);
}

const struct rule rule_launch_bound = {
    .name = "launch-bound",
    .advice =
        "Give each launch more work, by fusing or batching kernels, or replay them as a graph.",
    .goes_by = GOES_BY(LAUNCH) | GOES_BY(MEMCPY) | GOES_BY(SYNC),
    .roles = ROLES_OF_WORK | ROLE(WAIT),
    .thread_size = sizeof(struct burst),
    .see = see,
    .least_count = 500,
    .least_percent = 5,
    .describe = describe,
};
