/* Lays out the summary: outcome, wall time, what was missed, findings, tables, and what to do next.
 */
#include "tools/analysis/summary.h"

#include "tools/analysis/black_box.h"
#include "tools/analysis/ranks.h"
#include "tools/analysis/summary_annotations.h"
#include "tools/analysis/summary_tables.h"
#include "tools/findings/text.h"
#include "tools/render.h"
#include "tools/units.h"

#define LINES 25
#define UNSEEN_SHOWN 2
#define FINDINGS_SHOWN 3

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
    bool knows_wall = true;
    for (size_t i = 0; i < inputs->count; i++)
        knows_wall &= trace_knows_wall(&inputs->traces[i]);
    out_format(out, "   wall %s%s", knows_wall ? "" : "at least ",
               readable_time(activity_wall_ns(inputs)).text);
    if (evidence->has_pauses)
        out_format(out, ", %s recorded",
                   evidence->wall_ns ? readable_time(evidence->wall_ns).text : "nothing");
    out_format(out, "   %zu process%s   %s call%s, %s failed, ", inputs->count,
               inputs->count == 1 ? "" : "es", readable_count(evidence->calls).text,
               plural(evidence->calls), readable_count(evidence->failed).text);
    out_format(out, evidence->dropped ? "%s counted without a row\n" : "%s lost\n",
               readable_count(evidence->dropped).text);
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

/* Without every row, only sums are known, and those of several threads overlap. */
static void write_wall(struct out *out, const struct evidence *evidence)
{
    const struct activity *activity = &evidence->activity;
    const struct inputs *inputs = evidence->inputs;
    bool adds_up = evidence->has_activity || (inputs->count == 1 && inputs->traces[0].threads == 1);
    uint64_t sums[CATEGORY_COUNT] = {0};
    VECTOR_EACH (struct total, total, evidence->totals.items)
        sums[total->category] += total->self_ns;

    if (evidence->has_pauses && !evidence->wall_ns && !evidence->calls) {
        out_text(out,
                 "paused   all the time: 'acceltap start' or acceltap_start() begins recording\n");
        return;
    }
    const char *separator = "";
    out_text(out, !adds_up ? "calls    " : evidence->has_pauses ? "recorded " : "wall     ");
    if (activity->has_launch) {
        out_format(out, "before first launch %s", readable_time(activity->first_launch_ns).text);
        separator = " | ";
    }
    const uint64_t *parts = !evidence->has_activity ? sums
                            : activity->has_launch  ? activity->after_ns
                                                    : activity->before_ns;
    uint64_t told_ns =
        activity->first_launch_ns + write_parts(out, parts, evidence->wall_ns, &separator);
    if (adds_up)
        out_format(out, "%soutside calls %s%s\n", separator,
                   readable_time(evidence->wall_ns - LESSER(told_ns, evidence->wall_ns)).text,
                   activity->ranks ? " (mean of the ranks)" : "");
    else
        out_text(out, " (summed over threads)\n");
}

static size_t write_unseen(struct out *out, const struct inputs *inputs)
{
    size_t count = 0;
    for (const struct trace *trace = inputs->traces; trace < inputs->traces + inputs->count;
         trace++) {
        VECTOR_EACH (uint32_t, offset, trace->unseen) {
            if (!*offset || count++ >= UNSEEN_SHOWN)
                continue;
            out_text(out, "unseen   ");
            out_name(out, trace_text(trace, *offset), 200);
            out_text(out, "\n");
        }
    }
    if (count > UNSEEN_SHOWN)
        out_format(out, "unseen   and %zu more, listed in profile.json\n", count - UNSEEN_SHOWN);
    return LESSER(count, UNSEEN_SHOWN + 1);
}

/* Quoted so that it can be pasted into a shell. */
static void write_path(struct out *out, const char *path)
{
    static const char tame[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+";
    const char *quote = path[strspn(path, tame)] ? "'" : "";
    OUT_STRING(quoted, 2 * PATH_MAX);
    for (; *path; path++)
        out_format(&quoted, *path == '\'' ? "'\\%c'" : "%c", *path);
    utf8_repair(quoted.data, quoted.data, quoted.size);
    out_text(out, quote);
    out_printable(out, quoted.data);
    out_text(out, quote);
}

static void write_next(struct out *out, const struct evidence *evidence,
                       const struct subject *subject)
{
    const struct inputs *inputs = evidence->inputs;
    const char *view = VECTOR_COUNT(evidence->findings, struct finding) > FINDINGS_SHOWN ? "finding"
                       : ranks_are_several(inputs)                                       ? "rank"
                       : inputs->traces[0].process.level == LEVEL_STACKS                 ? "caller"
                       : evidence->activity.steps.durations.count                        ? "step"
                       : annotations_count(&inputs->traces[0]).ranges                    ? "range"
                       : evidence->activity.has_spans                                    ? "kernel"
                                                      : "function";
    bool needs_recovery = false;
    for (size_t i = 0; i < inputs->count; i++)
        needs_recovery |= inputs->traces[i].has_live_files && !inputs->traces[i].is_running;
    out_text(out, "files    ");
    write_path(out, inputs->count == 1 ? inputs->traces[0].folder.path : subject->path);
    if (needs_recovery)
        out_text(out, "\nnext     acceltap recover ");
    else
        out_format(out, "\nnext     acceltap report --by %s ", view);
    write_path(out, subject->path);
    out_text(out, "\n");
}

/* Where lines are short, the remarks give way first and then the advice. */
static size_t write_answers(struct out *out, const struct evidence *evidence, size_t room)
{
    size_t count = LESSER(VECTOR_COUNT(evidence->findings, struct finding), FINDINGS_SHOWN);
    bool has_advice = 1 + 2 * count <= room;
    size_t lines = count ? 1 + (has_advice ? 2 : 1) * count : 0;
    lines += remarks_write(out, evidence, room - LESSER(lines, room));
    out_text(out, count ? "\n" : "");
    findings_write(out, &evidence->findings, count, has_advice);
    return lines;
}

void summary_write_evidence(struct out *out, const struct evidence *evidence,
                            const struct subject *subject)
{
    const struct inputs *inputs = evidence->inputs;
    write_headline(out, evidence, subject);
    write_wall(out, evidence);
    size_t lines = 2 + 2; /* those two, and the last two */
    lines += summary_write_devices(out, evidence);
    lines += summary_write_annotations(out, evidence);
    lines += ranks_write(out, inputs);
    lines += black_box_write(out, inputs);
    lines += write_unseen(out, inputs);
    size_t taken = lines + summary_tables_least_lines(evidence);
    lines += write_answers(out, evidence, LINES - LESSER(taken, LINES));
    summary_write_tables(out, evidence, LINES - LESSER(lines, LINES));
    write_next(out, evidence, subject);
}

int summary_write(struct out *out, const struct inputs *inputs, const struct subject *subject)
{
    struct evidence evidence;
    int error = evidence_gather(&evidence, inputs);
    if (!error)
        summary_write_evidence(out, &evidence, subject);
    evidence_free(&evidence);
    return error;
}
