/* small-copies: runs of small copies in one direction, with no other work between them. */
#include "tools/findings/rule.h"

#define LEAST_RUN 4

/* Copies further apart than this had to wait for their data. */
#define PAUSE_NS (10 * MILLISECOND)

/* A longer wait for each was for something else. */
#define SLOWEST_COPY_NS (30 * MICROSECOND)

/* A shorter time between two copies is what a framework needs to make one. */
#define OVERHEAD_NS (50 * MICROSECOND)

struct copy_run {
    uint64_t length;
    uint64_t awaited; /* of those */
    uint64_t stream;
    uint64_t end_ns;
    struct amounts held; /* until the run is long enough */
    struct sighting *sighting;
};

struct copy_runs {
    struct copy_run each[DIRECTION_COUNT];
    struct copy_run *last; /* null if none is open */
};

static void see_copy(const struct event *event, struct copy_runs *runs)
{
    const struct operation *call = event->call;
    struct copy_run *run = runs->last = &runs->each[call->direction % DIRECTION_COUNT];
    if (run->stream != call->stream || event->start_ns > run->end_ns + PAUSE_NS)
        *run = (struct copy_run){.stream = call->stream};
    run->end_ns = event->end_ns;
    /* The first copy stays, and with it any wait for earlier work. Of the rest only the bytes do.
     */
    uint64_t call_ns = run->length++ ? event_ns(event) : 0;
    uint64_t gap_ns = call_ns && event->gap_ns < OVERHEAD_NS ? event->gap_ns : 0;
    if (call_ns) {
        fix_removes(event, SMALL_COPIES, gap_ns);
        double bytes_ns = (double)call->bytes / BYTES_PER_NS;
        double work_ns = (double)(call->span_count ? call->device_ns : event->blocks ? call_ns : 0);
        fix_edits(event, SMALL_COPIES,
                  (struct edit){true, true, work_ns > bytes_ns ? 1 - bytes_ns / work_ns : 0});
    }
    amounts_add(&run->held, (struct amounts){1, call->bytes, call_ns + gap_ns, call_ns + gap_ns,
                                             run->length == 1});
    if (run->length < LEAST_RUN)
        return;
    run->sighting = sighting_at(event, SMALL_COPIES, 0, spot_of(call));
    amounts_add(&run->sighting->amounts, run->held);
    run->held = (struct amounts){0};
}

/* A wait for each copy goes with it. Without device times, it also holds what they took to start.
 */
static void see_wait(const struct event *event, struct copy_run *run)
{
    if (!run || !run->sighting || event->is_in_vain)
        return;
    uint64_t ns = event_ns(event);
    uint64_t copies = run->length - run->awaited;
    run->awaited = run->length;
    if (ns > copies * SLOWEST_COPY_NS)
        return;
    fix_edits(event, SMALL_COPIES, (struct edit){.takes_no_time = true});
    amounts_add(&run->sighting->amounts, (struct amounts){0, 0, ns, ns, 0});
}

static void see(const struct event *event, void *of_lane, void *of_process)
{
    struct copy_runs *runs = of_lane;
    if (event->role == ROLE_WAIT)
        see_wait(event, runs->last);
    else if (event->role == ROLE_COPY && event->call->bytes &&
             event->call->bytes <= SMALL_COPY_BYTES)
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
    sighting_process(sweep, process, SMALL_COPIES, 0, copies->name,
                     (struct amounts){copies->sized, copies->bytes, copies->total_ns, 0, runs},
                     spare_ns);
}

static void describe(struct out *out, const struct amounts *sum, const struct sighting *largest)
{
    out_format(out, "%s copies of %s on average take %s; they could be merged into %s",
               readable_count(sum->count).text, readable_bytes(sum->bytes / sum->count).text,
               readable_time(sum->involved_ns).text, readable_count(sum->other).text);
}

const struct rule rule_small_copies = {
    .name = "small-copies",
    .advice = "Gather the data in one buffer and copy it in one call.",
    .goes_by = GOES_BY(LAUNCH),
    .roles = ROLES_OF_WORK | ROLE(WAIT),
    .lane_size = sizeof(struct copy_runs),
    .see = see,
    .see_totals = see_totals,
    .least_count = 64,
    .least_percent = 2,
    .describe = describe,
};
