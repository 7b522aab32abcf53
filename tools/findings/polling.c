/* polling: queries that follow one another without a rest. */

#include "tools/findings/rule.h"

#define LEAST_RUN 100

/* A query that takes longer than this has lost its core meanwhile. */
#define QUERY_NS (100 * MICROSECOND)

struct spin {
    uint64_t length;
    uint64_t spun_ns;
    struct sighting *sighting;
};

static void see(const struct event *event, void *of_lane, void *of_process)
{
    struct spin *spin = of_lane;
    if (event->role != ROLE_QUERY) {
        *spin = (struct spin){0};
        return;
    }
    spin->length++;
    if (event->lane->queries.restless < 2)
        return;
    uint64_t round_ns =
        less_or_zero(event->start_ns, event->lane->last_end_ns) + LESSER(event_ns(event), QUERY_NS);
    spin->spun_ns += round_ns;
    if (spin->length < LEAST_RUN)
        return;
    /* The end of the work is noticed up to one round late, and no more wall time is lost. */
    bool is_first = !spin->sighting;
    if (is_first) {
        spin->sighting = sighting_at(event, POLLING, 0, spot_of(event->call));
        spin->sighting->estimated_ns += round_ns;
    }
    spin->sighting->last_ns = GREATER(spin->sighting->last_ns, event->end_ns);
    amounts_add(&spin->sighting->amounts,
                (struct amounts){is_first ? spin->length : 1, 0, spin->spun_ns, 0, is_first});
    spin->spun_ns = 0;
}

/* Where the processor is the device, the spinning thread takes one of its cores. */
static void finish(struct sweep *sweep, struct process_state *process, void *of_process)
{
    if (!process->has_cpu_device)
        return;
    uint64_t cores = GREATER(process->trace->process.cores, 1);
    for (struct sighting *sighting = process->sightings; sighting; sighting = sighting->next)
        if (sighting->rule == POLLING)
            sighting->estimated_ns =
                GREATER(sighting->estimated_ns, sighting->amounts.involved_ns / cores);
}

static void describe(struct out *out, const struct amounts *sum, const struct sighting *largest)
{
    out_format(out, "%s queries in %s loop%s keep a core busy for %s",
               readable_count(sum->count).text, readable_count(sum->other).text, plural(sum->other),
               readable_time(sum->involved_ns).text);
}

const struct rule rule_polling = {
    .name = "polling",
    .advice = "Wait for the event or stream with a blocking call, or ask for a callback.",
    .roles = ROLE(QUERY) | ROLES_OF_WORK | ROLE(WAIT),
    .lane_size = sizeof(struct spin),
    .see = see,
    .finish = finish,
    .least_count = 1000,
    .least_percent = 2,
    .weighs_time_involved = true,
    .describe = describe,
};
