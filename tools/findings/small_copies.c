/* small-copies: runs of small copies in one direction, with no other work between them. */
#include "tools/findings/rule.h"

#define LEAST_RUN 4

/* Copies further apart than this had to wait for their data. */
#define PAUSE_NS (10 * MILLISECOND)

struct copy_run {
    uint64_t length;
    uint64_t stream;
    uint64_t end_ns;
    struct amounts held; /* until the run is long enough */
    struct claim *claim;
};

struct copy_runs {
    struct copy_run each[DIRECTION_COUNT];
    struct copy_run *last; /* null if none is open */
};

static void see_copy(const struct event *event, struct copy_runs *runs)
{
    struct copy_run *run = runs->last = &runs->each[event->direction % DIRECTION_COUNT];
    if (run->stream != event->stream || event->start_ns > run->end_ns + PAUSE_NS)
        *run = (struct copy_run){.stream = event->stream};
    run->end_ns = event->end_ns;
    /* The first copy stays, and with it any wait for earlier work. */
    uint64_t call_ns = run->length++ ? event_ns(event) : 0;
    amounts_add(&run->held, (struct amounts){1, event->bytes, call_ns,
                                             less_or_zero(call_ns, event->bytes / BYTES_PER_NS),
                                             run->length == 1});
    if (run->length < LEAST_RUN)
        return;
    run->claim = claim_at(event, SMALL_COPIES, 0, spot_of(event->call));
    claim_add_host(run->claim, event, run->held);
    run->held = (struct amounts){0};
}

/* With no launch to wait for, a wait after the copies is their cost too. */
static void see_wait(const struct event *event, struct copy_run *run)
{
    if (!run || !run->claim || event->is_in_vain || event->process->pending_count)
        return;
    uint64_t waited_ns = LESSER(event_ns(event), run->length * 20 * MICROSECOND);
    claim_add(
        run->claim, event->start_ns, event->end_ns,
        (struct amounts){.involved_ns = waited_ns, .saving_ns = event_exposed(event, waited_ns)});
}

static void see(const struct event *event, void *of_thread, void *of_process)
{
    struct copy_runs *runs = of_thread;
    if (event->role == ROLE_WAIT)
        see_wait(event, runs->last);
    else if (event->role == ROLE_COPY && event->bytes && event->bytes <= SMALL_COPY_BYTES)
        see_copy(event, runs);
    else if (runs->last)
        *runs = (struct copy_runs){0};
}

/* Totals have no order, but copies that far outnumber the launches must have come in runs. */
static void see_totals(struct sweep *sweep, struct process_state *process,
                       const struct totals *totals)
{
    const struct total *copies = totals_largest(totals, ROLE_COPY);
    uint64_t runs = 1;
    VECTOR_EACH (struct total, total, totals->items)
        runs += total->category == CATEGORY_LAUNCH ? total->calls : 0;
    if (process->trace->rows || !copies || copies->sized < LEAST_RUN * runs ||
        copies->bytes / copies->sized > SMALL_COPY_BYTES)
        return;
    uint64_t spare_ns = (copies->sized - runs) * total_percentile(copies, 50).number;
    spare_ns = less_or_zero(LESSER(spare_ns, copies->total_ns), copies->bytes / BYTES_PER_NS);
    claim_total(sweep, process, SMALL_COPIES, 0, copies,
                (struct amounts){copies->sized, copies->bytes, copies->total_ns, spare_ns, runs});
}

static void describe(struct out *out, const struct amounts *sum, const struct claim *largest)
{
    out_format(out, "%s copies of %s on average take %s, and could be %s",
               readable_count(sum->count).text, readable_bytes(sum->bytes / sum->count).text,
               readable_time(sum->involved_ns).text, readable_count(sum->other).text);
}

const struct rule rule_small_copies = {
    .name = "small-copies",
    .advice = "Gather the data in one buffer and copy it in one call.",
    .goes_by = GOES_BY(LAUNCH),
    .roles = ROLES_OF_WORK | ROLE(WAIT),
    .thread_size = sizeof(struct copy_runs),
    .see = see,
    .see_totals = see_totals,
    .least_count = 64,
    .least_percent = 2,
    .describe = describe,
};
