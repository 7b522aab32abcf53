/* polling: queries that follow one another without a rest. */

#include "tools/findings/rule.h"

#define LEAST_RUN 100

/* A thread that takes longer than this between queries has slept or worked. */
#define REST_NS (10 * MICROSECOND)

/* A query that takes longer than this has lost its core meanwhile. */
#define QUERY_NS (100 * MICROSECOND)

struct spin {
    uint64_t length;
    uint64_t first_ns;
    uint64_t spun_ns;
    struct claim *claim;
};

static void see(const struct event *event, void *of_thread, void *of_process)
{
    struct spin *spin = of_thread;
    if (event->role != ROLE_QUERY) {
        spin->length = 0;
        return;
    }
    if (!spin->length++)
        *spin = (struct spin){1, event->start_ns, 0, NULL};
    uint64_t rest_ns = less_or_zero(event->start_ns, event->thread->last_end_ns);
    if (spin->length == 1 || rest_ns > REST_NS)
        return;
    uint64_t round_ns = rest_ns + LESSER(event_ns(event), QUERY_NS);
    spin->spun_ns += round_ns;
    if (spin->length < LEAST_RUN)
        return;
    /* The end of the work is noticed up to one round late, and no more wall time is lost. */
    bool is_first = !spin->claim;
    if (is_first)
        spin->claim = claim_at(event, POLLING, 0, spot_of(event->call));
    claim_add(spin->claim, spin->first_ns, event->end_ns,
              (struct amounts){is_first ? spin->length : 1, 0, spin->spun_ns,
                               is_first ? round_ns : 0, is_first});
    spin->spun_ns = 0;
}

/* Where the processor is the device, the spinning thread takes one of its cores. */
static void finish(struct process_state *process, void *of_process)
{
    if (!process->has_cpu_device)
        return;
    uint64_t cores = GREATER(process->trace->process.cores, 1);
    for (struct claim *claim = process->claims; claim; claim = claim->next)
        if (claim->rule == POLLING)
            claim->amounts.saving_ns =
                GREATER(claim->amounts.saving_ns, claim->amounts.involved_ns / cores);
}

static void describe(struct out *out, const struct amounts *sum, const struct claim *largest)
{
    out_format(out, "%s queries in %s loop%s keep a core busy for %s",
               readable_count(sum->count).text, readable_count(sum->other).text, plural(sum->other),
               readable_time(sum->involved_ns).text);
}

const struct rule rule_polling = {
    .name = "polling",
    .advice = "Wait for the event or stream with a blocking call, or ask for a callback.",
    .roles = ROLE(QUERY) | ROLES_OF_WORK | ROLE(WAIT),
    .thread_size = sizeof(struct spin),
    .see = see,
    .finish = finish,
    .least_count = 1000,
    .least_percent = 2,
    .weighs_time_involved = true,
    .describe = describe,
};
