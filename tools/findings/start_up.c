/* start-up: much of the run passes before the steady state begins. */
#include "tools/findings/rule.h"

#define LEAST_NS (1000 * MILLISECOND)
#define LEAST_SHARE 4 /* one in so many */

struct start_up {
    uint64_t first_launch_ns;
    uint64_t build_ns;
    uint64_t copy_ns;
    uint64_t waiting_ns; /* for kernels, which are the program's work */
};

static void see(const struct event *event, void *of_lane, void *of_process)
{
    struct start_up *start_up = of_process;
    if (event->start_ns >= event->process->traced->steady_start_ns)
        return;
    start_up->waiting_ns += event->role == ROLE_WAIT ? event_ns(event) : event->call->waiting_ns;
    if (event->role == ROLE_BUILD)
        start_up->build_ns += event_ns(event);
    else if (event->role == ROLE_COPY)
        start_up->copy_ns += less_or_zero(event_ns(event), event->call->waiting_ns);
    else if (event->role == ROLE_LAUNCH && !event->process->launches)
        start_up->first_launch_ns = event->start_ns;
}

static void finish(struct sweep *sweep, struct process_state *process, void *of_process)
{
    const struct start_up *start_up = of_process;
    const struct traced_process *traced = process->traced;
    uint64_t ns = less_or_zero(traced->steady_start_ns, traced->offset_ns);
    uint64_t own_ns = less_or_zero(ns, start_up->waiting_ns);
    if (!traced->steady_steps || own_ns < LEAST_NS ||
        process->trace->recorded_ns < process->trace->wall_ns ||
        trace_missing_rows(process->trace) ||
        own_ns < (traced->end_ns - traced->offset_ns) / LEAST_SHARE)
        return;
    uint64_t before_ns =
        start_up->first_launch_ns ? start_up->first_launch_ns - traced->offset_ns : ns;
    struct sighting *sighting =
        sighting_process(sweep, process, START_UP, 0, process->trace->process.program,
                         (struct amounts){1, 0, ns, 0, before_ns}, 0);
    sighting->values[0] = (int64_t)start_up->build_ns;
    sighting->values[1] = (int64_t)start_up->copy_ns;
    uint32_t pid = (uint32_t)process->trace->process.pid;
    /* Samples are taken only outside calls, which may be the lesser part. */
    struct set votes = {0};
    struct period time = {traced->offset_ns, traced->steady_start_ns, 0};
    host_samples_vote(&process->samples, &votes, NULL, time, pid, pid);
    struct verdict line = votes_decide(&votes, NULL);
    line.weight_ns = LESSER(line.weight_ns, ns);
    line.share = (unsigned)share_of(100, line.weight_ns, ns);
    if (line.share && !sighting->sampled)
        *(sighting->sampled = state_new(sizeof(line))) = line;
    set_free(&votes);
}

static void describe(struct out *out, const struct amounts *sum, const struct sighting *largest)
{
    uint64_t ns = largest->amounts.involved_ns / largest->amounts.count;
    out_format(out, "the steady state begins after %s, and the first launch after %s",
               readable_time(ns).text,
               readable_time(largest->amounts.other / largest->amounts.count).text);
    if (sighting_line(largest)) {
        const struct verdict *line = sighting_line(largest);
        out_text(out, "; ");
        out_host_place(out, &line->place);
        out_text(out, " ");
        out_activity(out, &line->place, line->waits);
        out_format(out, " for about %s", readable_time(line->weight_ns).text);
    }
    static const char *const kinds[] = {"builds and loads", "copies"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if ((uint64_t)largest->values[i] >= ns / 20)
            out_format(out, "; %s take %s", kinds[i],
                       readable_time((uint64_t)largest->values[i]).text);
}

const struct rule rule_start_up = {
    .name = "start-up",
    .advice = "Keep the process for more work, or cache what it compiles and loads.",
    .goes_by = GOES_BY(LAUNCH),
    .roles = ROLE(LAUNCH) | ROLE(BUILD) | ROLE(COPY) | ROLE(WAIT),
    .process_size = sizeof(struct start_up),
    .see = see,
    .finish = finish,
    .least_count = 1,
    .describe = describe,
};
