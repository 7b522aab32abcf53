/* device-idle: long gaps in which the host gives its devices nothing and does not wait for them. */
#include "tools/base/render.h"
#include "tools/findings/rule.h"

/* One or two gaps are the seams between a program's phases, unless they are this long. */
#define LEAST_GAPS 3
#define LONG_SEAM_NS (100 * MILLISECOND)

struct idle_gaps {
    uint64_t count;
    bool is_established;       /* there have been enough */
    struct amounts held;       /* until there are enough gaps and a launch follows */
    struct sighting *sighting; /* for the longest of those */
    uint64_t longest_ns;
};

/* With device times, the part of the gap in which no work ran. */
static uint64_t idle_ns_of(const struct event *event, uint64_t gap_ns)
{
    const struct process_state *process = event->process;
    if (!process->is_timed)
        return gap_ns;
    uint32_t device = event->lane->device;
    uint64_t from_ns = device ? VECTOR_ITEMS(event->sweep->device_ends_ns, uint64_t)[device]
                              : (uint64_t)process->replay.busy_until_ns;
    return LESSER(gap_ns, less_or_zero(event->start_ns, from_ns));
}

static void see_gap(const struct event *event, struct idle_gaps *gaps, uint64_t gap_ns)
{
    const struct lull *lull = &event->lane->lull;
    uint64_t idle_ns = idle_ns_of(event, gap_ns);
    if (idle_ns < LONG_GAP_NS / 4)
        return;
    gaps->count += idle_ns >= LONG_SEAM_NS ? LEAST_GAPS : 1;
    uint64_t calls_ns = LESSER(idle_ns, less_or_zero(lull->calls_ns, lull->removed_ns));
    fix_removes(event, DEVICE_IDLE, gap_ns);
    amounts_add(&gaps->held, (struct amounts){1, 0, idle_ns, gap_ns, calls_ns});
    struct spot place = spot_of(event->call);
    place.during = lull->range_ns >= gap_ns / 2 ? lull->range : 0;
    if (event->process->samples.samples.size && calls_ns <= idle_ns / 2)
        sighting_sample(event, sighting_at(event, DEVICE_IDLE, 0, place),
                        (struct period){event->start_ns - idle_ns, event->start_ns, 0});
    if (idle_ns < gaps->longest_ns)
        return;
    gaps->longest_ns = idle_ns;
    struct sighting *sighting = gaps->sighting = sighting_at(event, DEVICE_IDLE, 0, place);
    sighting->values[1] |= !event->process->is_timed;
    if ((int64_t)lull->longest_ns > sighting->values[0]) {
        sighting->values[0] = (int64_t)lull->longest_ns;
        sighting->note = lull->longest;
    }
}

/*
 * A gap with a build in it is the compiler's. Outside the steady state so are most others, unless
 * another loop makes them.
 */
static bool counts(const struct event *event)
{
    const struct process_state *process = event->process;
    return process->launches && event->lane->lull.build_ns == process->build_ns &&
           phase_at(process, event->gap_start_ns) == event->phase &&
           (event->phase == IN_STEADY_STATE || event->gap_recurs);
}

static void see(const struct event *event, void *of_lane, void *of_process)
{
    struct idle_gaps *gaps = (struct idle_gaps *)of_process + event->phase;
    /* Before a kernel's first launch, the host has been setting it up. */
    if (UNLIKELY(event->is_first_launch)) {
        *gaps = (struct idle_gaps){.is_established = gaps->is_established};
        return;
    }
    if (UNLIKELY(event->has_long_gap) && counts(event))
        see_gap(event, gaps, event->gap_ns);
    if (UNLIKELY(gaps->sighting) && event->role == ROLE_LAUNCH &&
        (gaps->is_established || gaps->count >= LEAST_GAPS)) {
        amounts_add(&gaps->sighting->amounts, gaps->held);
        *gaps = (struct idle_gaps){.is_established = true};
    }
}

static void describe(struct out *out, const struct amounts *sum, const struct sighting *largest)
{
    out_format(out, "the device %s work for %s in %s gap%s, while ",
               largest->values[1] ? "gets no new" : "has no", readable_time(sum->involved_ns).text,
               readable_count(sum->count).text, plural(sum->count));
    if (sum->other > sum->involved_ns / 2 && largest->note) {
        out_text(out, "the host is in calls such as ");
        out_symbol(out, largest->note, EVIDENCE_NAME_WIDTH);
    } else if (sighting_line(largest)) {
        const struct verdict *line = sighting_line(largest);
        out_host_place(out, &line->place);
        out_text(out, " ");
        out_activity(out, &line->place, line->waits);
        if (line->share < 80)
            out_format(out, " (%u%% of the samples)", line->share);
    } else {
        out_text(out, "the host is outside the runtime");
    }
}

const struct rule rule_device_idle = {
    .name = "device-idle",
    .advice = "Shorten the host's work here, or do it while the device is busy.",
    .goes_by = GOES_BY_ALL_WORK | GOES_BY(BUILD) | GOES_BY(SYNC),
    .roles = ROLES_OF_WORK | ROLE(WAIT),
    .process_size = PHASES * sizeof(struct idle_gaps),
    .see = see,
    .least_count = 1,
    .least_percent = 10,
    .describe = describe,
};
