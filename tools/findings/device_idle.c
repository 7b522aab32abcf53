/* device-idle: long gaps between launches in which the process has given its devices nothing. */
#include "tools/base/render.h"
#include "tools/findings/rule.h"

#define LONG_GAP_NS (2 * MILLISECOND)

/* One or two gaps are the seams between a program's phases, unless they are this long. */
#define LEAST_GAPS 3
#define LONG_SEAM_NS (100 * MILLISECOND)

struct idle_gap {
    uint64_t window;
    uint64_t from_ns;  /* the end of the last work or wait */
    uint64_t other_ns; /* the process's sums at that time */
    uint64_t claimed_ns;
    uint64_t calls_ns; /* since then, in calls with a role */
    uint64_t build_ns;
    uint64_t gaps;
    struct amounts held; /* until there are enough gaps and a launch follows */
    uint64_t held_from_ns;
    struct claim *claim; /* for the longest of those */
    uint64_t longest_ns;
};

static void note_call(struct process_state *process, const struct event *event)
{
    if (event_ns(event) > process->longest_other_ns) {
        process->longest_other_ns = event_ns(event);
        process->longest_other = event->call->function->name;
    }
}

static void end_gap(const struct event *event, struct idle_gap *gap)
{
    const struct process_state *process = event->process;
    uint64_t from_ns = GREATER(gap->from_ns, process->spans_end_ns);
    if (process->device)
        from_ns =
            GREATER(from_ns, VECTOR_ITEMS(event->sweep->device_ends_ns, uint64_t)[process->device]);
    /* A first build has to be made at some time, and a repeated one has its own rule. */
    uint64_t idle_ns = less_or_zero(event->start_ns, from_ns + gap->build_ns);
    if (idle_ns < LONG_GAP_NS || process->has_untimed || !process->launches ||
        gap->window != process->window)
        return;
    uint64_t calls_ns = LESSER(idle_ns, gap->calls_ns + process->other_ns - gap->other_ns);
    uint64_t saving_ns = less_or_zero(idle_ns, process->claimed_ns - gap->claimed_ns);
    gap->gaps += idle_ns >= LONG_SEAM_NS && !gap->build_ns ? LEAST_GAPS : !gap->build_ns;
    gap->held_from_ns = gap->held.count ? gap->held_from_ns : from_ns;
    amounts_add(&gap->held, (struct amounts){1, 0, idle_ns, saving_ns, calls_ns});
    if (idle_ns < gap->longest_ns)
        return;
    gap->longest_ns = idle_ns;
    gap->claim = claim_at(event, DEVICE_IDLE, 0, spot_of(event->call));
    if ((int64_t)process->longest_other_ns > gap->claim->values[0]) {
        gap->claim->values[0] = (int64_t)process->longest_other_ns;
        gap->claim->note = process->longest_other;
    }
}

static void see(const struct event *event, void *of_thread, void *of_process)
{
    struct idle_gap *gap = of_process;
    struct process_state *process = event->process;
    bool is_work = 1U << event->role & ROLES_OF_WORK;
    if (event->role == ROLE_BUILD) {
        gap->build_ns += event_ns(event);
        return;
    }
    if (!is_work && (event->role != ROLE_WAIT || event->is_in_vain)) {
        gap->calls_ns += event_ns(event);
        note_call(process, event);
        return;
    }
    if (is_work)
        end_gap(event, gap);
    if (event->role == ROLE_LAUNCH && gap->claim && gap->gaps >= LEAST_GAPS) {
        claim_add(gap->claim, gap->held_from_ns, event->start_ns, gap->held);
        gap->held = (struct amounts){0};
        gap->claim = NULL;
        gap->longest_ns = 0;
    }
    gap->window = process->window;
    gap->from_ns = GREATER(gap->from_ns, event->end_ns);
    gap->other_ns = process->other_ns;
    gap->claimed_ns = process->claimed_ns;
    gap->calls_ns = gap->build_ns = process->longest_other_ns = 0;
}

static void describe(struct out *out, const struct amounts *sum, const struct claim *largest)
{
    out_format(out, "the device has no work for %s in %s gap%s, while the host is ",
               readable_time(sum->involved_ns).text, readable_count(sum->count).text,
               plural(sum->count));
    if (sum->other > sum->involved_ns / 2 && largest->note) {
        out_text(out, "in calls such as ");
        out_name(out, largest->note, EVIDENCE_NAME_WIDTH);
    } else {
        out_text(out, "outside the runtime");
    }
}

const struct rule rule_device_idle = {
    .name = "device-idle",
    .advice = "Shorten the host's work before this call, or do it while the device is busy.",
    .goes_by = GOES_BY_ALL_WORK | GOES_BY(BUILD),
    .roles = ~ROLE(OTHER) & (ROLE(FAILURE) * 2 - 1),
    .process_size = sizeof(struct idle_gap),
    .see = see,
    .least_count = 1,
    .least_percent = 10,
    .describe = describe,
};
