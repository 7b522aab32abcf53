/* One line on the steps, and one on the rest with whatever is wrong with it. */
#include "tools/summary/summary_annotations.h"

#include "tools/base/render.h"
#include "tools/base/units.h"

#define MARKER_WIDTH 32

static const char *at_least(bool is_bound)
{
    return is_bound ? "at least " : "";
}

static size_t write_phases(struct out *out, const struct evidence *evidence)
{
    const struct phases *phases = &evidence->steps.phases;
    if (!phases->steady_steps || evidence->inputs->whole)
        return 0;
    out_format(out, "phases   start-up %s", readable_time(phases->start_up_ns).text);
    if (phases->last_warm_up && evidence->steps.durations.count)
        out_format(out, ", to the end of step %lu", phases->last_warm_up);
    out_format(out, " | steady state %s%s", at_least(phases->is_host_only),
               readable_time(phases->steady_ns).text);
    if (evidence->steps.durations.count)
        out_format(out, ", %s%s a step", at_least(phases->is_host_only),
                   readable_time(phases_step_ns(phases)).text);
    out_format(out, " | teardown %s%s", at_least(!trace_knows_wall(phases->trace)),
               readable_time(phases->teardown_ns).text);
    if (evidence->inputs->count > 1)
        out_format(out, " (pid %lu)", phases->trace->process.pid);
    out_text(out, "\n");
    return 1;
}

static size_t write_steps(struct out *out, const struct evidence *evidence, uint64_t recorded)
{
    const struct step_result *steps = &evidence->steps;
    const char *mark = evidence->inputs->traces[0].process.step_mark;
    if (evidence->inputs->whole && !steps->durations.count)
        return 0;
    if (steps->durations.count) {
        uint64_t count = steps->durations.count;
        out_format(out, "steps    %s", readable_count(count).text);
        if (steps->processes > 1 && steps->loop.marker.kind)
            out_format(out, " in %zu processes", steps->processes);
        if (steps->loop.marker.kind) {
            out_text(out, " found by ");
            steps_write_marker(out, steps, MARKER_WIDTH);
        }
        out_format(out, ", median %s, slowest %s (step %lu)",
                   readable_time(distribution_percentile(&steps->durations, 50).number).text,
                   readable_time(steps->durations.max).text, steps->slowest);
        uint64_t calls = (steps->calls + count / 2) / count;
        out_format(out, ", %s call%s a step\n", readable_count(calls).text, plural(calls));
    } else if (recorded && !steps->voids_executions) {
        out_format(out, "steps    %s begun\n", readable_count(recorded).text);
    } else if (*mark) {
        out_text(out, "steps    none: nothing named '");
        out_name(out, mark, 60);
        out_text(out, "' began while recording\n");
    } else if (evidence->wall.has_launch) {
        out_text(out, "steps    ");
        steps_write_none_found(out, steps);
        out_text(out, "\n");
    } else {
        return 0;
    }
    return 1 + write_phases(out, evidence);
}

size_t summary_write_annotations(struct out *out, const struct evidence *evidence)
{
    struct {
        const char *noun;
        const char *rest;
        uint64_t count;
    } parts[] = {
        {"range", "", 0},
        {"mark", "", 0},
        {"operator", "", 0},
        {"range", " never closed", 0},
        {"pop", " without a range", 0},
        {"annotation", " without a row", 0},
    };
    uint64_t steps = 0;
    for (size_t i = 0; i < evidence->inputs->count; i++) {
        const struct trace *trace = &evidence->inputs->traces[i];
        struct annotation_counts counts = annotations_count_exactly(trace);
        const uint64_t more[COUNT_OF(parts)] = {
            counts.ranges,     counts.marks,
            counts.operators,  trace->is_running ? 0 : counts.unclosed,
            counts.stray_ends, trace->tail_size ? 0 : annotations_dropped(trace)};
        for (size_t part = 0; part < COUNT_OF(parts); part++)
            parts[part].count += more[part];
        steps += counts.steps;
    }
    size_t lines = write_steps(out, evidence, steps);
    bool has_line = false;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!parts[i].count)
            continue;
        out_format(out, "%s%s %s%s%s", has_line ? " | " : "ranges   ",
                   readable_count(parts[i].count).text, parts[i].noun, plural(parts[i].count),
                   parts[i].rest);
        has_line = true;
    }
    out_text(out, has_line ? "\n" : "");
    return lines + has_line;
}
