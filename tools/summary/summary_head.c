/* The outcome, and where wall time went. */
#include "tools/summary/summary_head.h"

#include "tools/base/render.h"
#include "tools/base/units.h"
#include "tools/ranks/ranks.h"
#include "tools/summary/open_calls.h"
#include "tools/summary/summary_tables.h"

static void write_ending(struct out *out, const struct ending *ending)
{
    if (ending->signal != NOT_KNOWN)
        out_format(out, "killed by signal %lu (%s)", ending->signal,
                   strsignal((int)LESSER(ending->signal, 255)));
    else if (ending->status != NOT_KNOWN)
        out_format(out, "exit %lu", ending->status);
    else
        out_text(out, ending->clean ? "exited" : "no clean exit");
}

/* Of several processes, the headline gives the ending that says most about a failure. */
static int gravity(const struct ending *ending)
{
    return ending->signal != NOT_KNOWN   ? 3
           : ending->status == NOT_KNOWN ? 0
           : ending->status              ? 2
                                         : 1;
}

static void write_outcome(struct out *out, const struct inputs *inputs,
                          const struct subject *subject)
{
    size_t running = 0;
    size_t unclean = 0;
    const struct ending *worst = &inputs->traces[0].ending;
    for (size_t i = 0; i < inputs->count; i++) {
        const struct trace *trace = &inputs->traces[i];
        running += trace->is_running;
        unclean += !trace->is_running && !trace->ending.clean;
        worst = gravity(&trace->ending) > gravity(worst) ? &trace->ending : worst;
    }
    if (subject->ending || !running)
        write_ending(out, subject->ending ? subject->ending : worst);
    else
        out_text(out, "running");
    if (inputs->count > 1 && unclean)
        out_format(out, ", %zu without a clean exit", unclean);
    if (running && (subject->ending || inputs->count > 1))
        out_format(out, ", %zu still running", running);
}

/* One rank's command is only a part of its job, whose ending is taken from the traces too. */
static void write_duration(struct out *out, const struct evidence *evidence,
                           const struct subject *subject)
{
    uint64_t all_ns = GREATER(inputs_wall_ns(inputs_whole(evidence->inputs)), subject->wall_ns);
    bool is_of_command = subject->ending && subject->wall_ns;
    struct readable wall = readable_time(is_of_command ? subject->wall_ns : all_ns);
    out_format(out, "   wall %s%s", is_of_command || evidence->knows_wall ? "" : "at least ",
               wall.text);
    if (strcmp(wall.text, readable_time(all_ns).text) != 0)
        out_format(out, ", %s for its processes", readable_time(all_ns).text);
    if (evidence->inputs->whole)
        out_format(out, ", window %s to %s", readable_time(inputs_from_ns(evidence->inputs)).text,
                   readable_time(inputs_wall_ns(evidence->inputs)).text);
    else if (evidence->has_pauses)
        out_format(out, ", %s recorded",
                   evidence->wall_ns ? readable_time(evidence->wall_ns).text : "nothing");
}

static void write_counts(struct out *out, const struct evidence *evidence)
{
    out_format(out, "%s%s call%s, %s failed", evidence->knows_calls ? "" : "at least ",
               readable_count(evidence->calls).text, plural(evidence->calls),
               readable_count(evidence->failed).text);
    if (evidence->dropped)
        out_format(out, ", %s%s counted without a row", evidence->knows_rows ? "" : "at least ",
                   readable_count(evidence->dropped).text);
    if (!evidence->knows_calls)
        out_text(out, ", an unknown number lost");
    else if (evidence->knows_rows && !evidence->dropped)
        out_text(out, ", 0 lost");
    out_text(out, "\n");
}

static void write_headline(struct out *out, const struct evidence *evidence,
                           const struct subject *subject)
{
    const struct inputs *inputs = evidence->inputs;
    out_style(out, STYLE_BOLD);
    out_name(out, subject->command ? subject->command : inputs->traces[0].process.program,
             SUMMARY_NAME_WIDTH);
    out_style(out, STYLE_PLAIN);
    out_text(out, "   ");
    write_outcome(out, inputs, subject);
    write_duration(out, evidence, subject);
    out_format(out, "   %zu process%s   ", inputs->count, inputs->count == 1 ? "" : "es");
    write_counts(out, evidence);
}

/* Names the largest parts and joins the rest. Returns the sum of all. */
static uint64_t write_parts(struct out *out, const uint64_t *parts, uint64_t whole_ns,
                            const char **separator)
{
    enum { NAMED = 3 };
    bool is_named[CATEGORY_COUNT] = {false};
    for (int named = 0; named < NAMED; named++) {
        size_t largest = 0;
        for (size_t i = 1; i < CATEGORY_COUNT; i++)
            if (!is_named[i] && parts[i] > (largest ? parts[largest] : whole_ns / 200))
                largest = i;
        if (!largest)
            break;
        is_named[largest] = true;
        out_format(out, "%s%s %s", *separator, summary_labels[largest],
                   readable_time(parts[largest]).text);
        *separator = " | ";
    }
    uint64_t all_ns = 0;
    uint64_t rest_ns = 0;
    for (size_t i = 0; i < CATEGORY_COUNT; i++) {
        all_ns += parts[i];
        rest_ns += is_named[i] ? 0 : parts[i];
    }
    if (rest_ns) {
        out_format(out, "%sother calls %s", *separator, readable_time(rest_ns).text);
        *separator = " | ";
    }
    return all_ns;
}

/*
 * The totals leave out the call that a thread is in. Calls that returned inside it are there, so it
 * gets no more than `room_ns`.
 */
static void add_open_calls(uint64_t *sums, const struct trace *trace, bool is_job, uint64_t room_ns)
{
    const struct thread_call *open = VECTOR_ITEMS(trace->open, struct thread_call);
    size_t count = VECTOR_COUNT(trace->open, struct thread_call);
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && open[i + 1].ring == open[i].ring)
            continue;
        const struct call *call = &open[i].call;
        sums[is_job ? ranks_category(trace, call->function)
                    : trace_function(trace, call->function).category] +=
            LESSER(open_calls_age_ns(trace, call), room_ns);
    }
}

/* Without every row, only sums are known, and those of several threads overlap. */
static void write_wall(struct out *out, const struct evidence *evidence)
{
    const struct wall_time *wall = &evidence->wall;
    const struct inputs *inputs = evidence->inputs;
    bool adds_up = evidence->has_activity || (inputs->count == 1 && inputs->traces[0].threads == 1);
    bool is_job = ranks_are_several(inputs);
    uint64_t sums[CATEGORY_COUNT] = {0};
    VECTOR_EACH (struct total, total, evidence->totals.items)
        sums[is_job ? ranks_category_of(total->category, total->traits) : total->category] +=
            total->self_ns;
    uint64_t room_ns =
        evidence->wall_ns - (adds_up ? LESSER(evidence->totals.self_ns, evidence->wall_ns) : 0);
    for (size_t i = 0; i < inputs->count; i++)
        add_open_calls(sums, &inputs->traces[i], is_job, room_ns);

    if (evidence->has_pauses && !evidence->wall_ns && !evidence->calls) {
        out_text(out,
                 "paused   all the time: 'acceltap start' or acceltap_start() begins recording\n");
        return;
    }
    const char *separator = "";
    out_text(out, !adds_up               ? "calls    "
                  : inputs->whole        ? "window   "
                  : evidence->has_pauses ? "recorded "
                                         : "wall     ");
    if (wall->has_launch && (wall->first_launch_ns || !inputs->whole)) {
        out_format(out, "before first launch %s", readable_time(wall->first_launch_ns).text);
        separator = " | ";
    }
    const uint64_t *parts = !evidence->has_activity ? sums
                            : wall->has_launch      ? wall->after_ns
                                                    : wall->before_ns;
    uint64_t told_ns =
        wall->first_launch_ns + write_parts(out, parts, evidence->wall_ns, &separator);
    if (wall->own_ns > evidence->wall_ns / 200) {
        out_format(out, "%sacceltap's timing %s", separator, readable_time(wall->own_ns).text);
        separator = " | ";
    }
    told_ns += wall->own_ns;
    if (adds_up)
        out_format(out, "%soutside calls %s%s\n", separator,
                   readable_time(evidence->wall_ns - LESSER(told_ns, evidence->wall_ns)).text,
                   wall->ranks ? " (mean of the ranks)" : "");
    else
        out_text(out, " (summed over threads)\n");
}

void summary_write_head(struct out *out, const struct evidence *evidence,
                        const struct subject *subject)
{
    write_headline(out, evidence, subject);
    write_wall(out, evidence);
}
