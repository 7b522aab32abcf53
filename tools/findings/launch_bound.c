/* launch-bound: launches in a row, which a graph would make at no cost to the host. */
#include "tools/findings/rule.h"

/* The first launches after a wait are not worth a graph. */
#define LEAST_BURST 4

struct burst {
    uint64_t launches;
    uint64_t end_ns; /* of the last */
};

/* Graphs hold fills and copies within a device too. What is a graph or a model already is fixed. */
static bool fits_a_graph(const struct event *event)
{
    const struct operation *call = event->call;
    if (event->blocks || call->flags & FLAG_EXECUTES)
        return false;
    return event->role == ROLE_LAUNCH || call->direction == DIRECTION_D2D ||
           call->function->category == CATEGORY_MEMSET;
}

static void see(const struct event *event, void *of_lane, void *of_process)
{
    struct burst *burst = of_lane;
    const struct operation *call = event->call;
    uint64_t gap_ns = less_or_zero(event->start_ns, burst->end_ns);
    burst->end_ns = event->end_ns;
    if (!fits_a_graph(event)) {
        burst->launches = event->blocks ? 0 : burst->launches;
        return;
    }
    uint64_t call_ns = less_or_zero(event_ns(event), call->waiting_ns);
    if (burst->launches++ < LEAST_BURST || call_ns >= LONG_GAP_NS)
        return;
    gap_ns = less_or_zero(gap_ns, event->process->lull.removed_ns);
    uint64_t host_ns = call_ns + (gap_ns < LONG_GAP_NS ? gap_ns : 0);
    uint64_t others_ns = event->process->lull.removed_ns;
    fix_removes(event, LAUNCH_BOUND, host_ns);
    event->process->lull.removed_ns = others_ns;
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
