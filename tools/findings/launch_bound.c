/* launch-bound: launches in a row, which a graph would make at no cost to the host. */
#include "tools/findings/rule.h"

/* So few launches between two waits are not worth a graph. */
#define LEAST_BURST 4

/* Without device times, a longer call may have run its kernel. */
#define LONGEST_CALL_NS (50 * MICROSECOND)

struct burst {
    uint64_t launches;
    bool follows_long_one;
};

static void see(const struct event *event, void *of_lane, void *of_process)
{
    struct burst *burst = of_lane;
    const struct operation *call = event->call;
    if (event->blocks && burst->launches)
        *burst = (struct burst){0, burst->launches > LEAST_BURST};
    if (!event_fits_a_graph(event) ||
        burst->launches++ < (burst->follows_long_one ? 1 : LEAST_BURST))
        return;
    uint64_t call_ns = less_or_zero(event_ns(event), call->waiting_ns);
    if (call_ns > (call->span_count ? LONG_GAP_NS : LONGEST_CALL_NS))
        call_ns = 0;
    uint64_t host_ns = call_ns + (event->has_long_gap ? 0 : event->gap_ns);
    fix_removes(event, LAUNCH_BOUND, host_ns);
    fix_edits(event, LAUNCH_BOUND, (struct edit){.follows_at_once = true});
    struct sighting *sighting = sighting_at(event, LAUNCH_BOUND, 0, spot_of(call));
    sighting->values[0] |= !call->span_count;
    amounts_add(&sighting->amounts, (struct amounts){1, 0, host_ns, host_ns, call->device_ns});
}

static void describe(struct out *out, const struct amounts *sum, const struct sighting *largest)
{
    out_format(out, "the host takes %s for each of %s launches",
               readable_time(sum->involved_ns / sum->count).text, readable_count(sum->count).text);
    if (largest->values[0])
        out_text(out, ", and hardly has to wait for them");
    else if (sum->other >= sum->involved_ns) /* events make short kernels seem that long */
        out_text(out, ", and the device is idle between them");
    else
        out_format(out, ", and the device %s", readable_time(sum->other / sum->count).text);
}

const struct rule rule_launch_bound = {
    .name = "launch-bound",
    .advice =
        "Give each launch more work, by fusing or batching kernels, or replay them as a graph.",
    .goes_by = GOES_BY(LAUNCH) | GOES_BY(MEMCPY) | GOES_BY(SYNC),
    .roles = ROLES_OF_WORK | ROLE(WAIT),
    .lane_size = sizeof(struct burst),
    .see = see,
    .least_count = 500,
    .least_percent = 5,
    .describe = describe,
};
