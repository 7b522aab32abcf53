/* Shares one screen among the parts of the summary, and says what to do next. */
#include "tools/summary/summary.h"

#include "dump/base/shell.h"
#include "tools/base/render.h"
#include "tools/base/units.h"
#include "tools/findings/text.h"
#include "tools/input/paused.h"
#include "tools/ranks/ranks.h"
#include "tools/summary/no_call.h"
#include "tools/summary/open_calls.h"
#include "tools/summary/remarks.h"
#include "tools/summary/summary_annotations.h"
#include "tools/summary/summary_head.h"
#include "tools/summary/summary_tables.h"

#define LINES 25
#define UNSEEN_SHOWN 2
#define FINDINGS_SHOWN 3
#define FAILURES_SHOWN 3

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

static size_t write_paused(struct out *out, const struct inputs *inputs)
{
    inputs = inputs_whole(inputs);
    if (!inputs->paused.size)
        return 0;
    out_text(out, "paused   ");
    paused_describe(out, inputs);
    out_text(out, "\n");
    return 1;
}

static size_t count_findings_shown(const struct evidence *evidence)
{
    return LESSER(VECTOR_COUNT(evidence->findings, struct finding), FINDINGS_SHOWN);
}

/* A finding says more, where one is shown. Failures with a code and no finding were expected. */
static size_t write_failures(struct out *out, const struct evidence *evidence)
{
    const struct finding *findings = VECTOR_ITEMS(evidence->findings, struct finding);
    size_t found = VECTOR_COUNT(evidence->findings, struct finding);
    size_t first = 0;
    while (first < found && strcmp(findings[first].rule, "failed-calls") != 0)
        first++;
    if (first < LESSER(found, FINDINGS_SHOWN))
        return 0;
    bool were_expected = evidence->has_findings && first == found;
    size_t count = 0;
    VECTOR_EACH (struct total, total, evidence->totals.items) {
        if (!total->errors || (were_expected && total->counted_errors < total->errors) ||
            count++ >= FAILURES_SHOWN)
            continue;
        out_text(out, count == 1 ? "failed   " : " | ");
        out_name(out, total->name, SUMMARY_NAME_WIDTH);
        out_format(out, " %s of %s", readable_count(total->errors).text,
                   readable_count(total->calls).text);
    }
    if (count > FAILURES_SHOWN)
        out_format(out, " | %zu more function%s", count - FAILURES_SHOWN,
                   plural(count - FAILURES_SHOWN));
    out_text(out, count ? "\n" : "");
    return count > 0;
}

static void write_next(struct out *out, const struct evidence *evidence,
                       const struct subject *subject)
{
    const struct inputs *inputs = evidence->inputs;
    const char *view = VECTOR_COUNT(evidence->findings, struct finding) > FINDINGS_SHOWN ? "finding"
                       : ranks_are_several(inputs)                                       ? "rank"
                       : trace_keeps_stacks(&inputs->traces[0])                          ? "caller"
                       : evidence->steps.durations.count                                 ? "step"
                       : annotations_count(&inputs->traces[0]).ranges                    ? "range"
                       : evidence->work.has_spans                                        ? "kernel"
                                                  : "function";
    bool needs_recovery = false;
    for (size_t i = 0; i < inputs->count; i++)
        needs_recovery |= inputs->traces[i].has_live_files && !inputs->traces[i].is_running;
    out_text(out, "files    ");
    shell_write_path(out, inputs->count == 1 ? inputs->traces[0].folder.path : subject->path);
    if (subject->is_from_totals)
        out_text(out, "\nnext     acceltap report ");
    else if (needs_recovery)
        out_text(out, "\nnext     acceltap recover ");
    else
        out_format(out, "\nnext     acceltap report --by %s ", view);
    shell_write_path(out, subject->path);
    out_text(out, "\n");
}

/* Where lines are short, the remarks give way first and then the advice. */
static size_t write_answers(struct out *out, const struct evidence *evidence, size_t room)
{
    size_t count = count_findings_shown(evidence);
    size_t advised = LESSER(count, room - LESSER(1 + count, room));
    size_t lines = count ? 1 + count + advised : 0;
    lines += remarks_write(out, evidence, room - LESSER(lines, room));
    out_text(out, count ? "\n" : "");
    findings_write(out, &evidence->findings, count, advised);
    return lines;
}

void summary_write_evidence(struct out *out, const struct evidence *evidence,
                            const struct subject *subject)
{
    const struct inputs *inputs = evidence->inputs;
    summary_write_head(out, evidence, subject);
    size_t lines = 2 + 2; /* those two, and the last two */
    if (subject->is_from_totals)
        out_text(
            out,
            "note     this is from the totals alone; the command below also reads the calls\n");
    lines += subject->is_from_totals;
    lines += write_paused(out, inputs);
    lines += summary_write_devices(out, evidence);
    lines += summary_write_annotations(out, evidence);
    lines += ranks_write(out, inputs);
    lines += open_calls_write(out, inputs);
    lines += no_call_write(out, inputs);
    lines += write_unseen(out, inputs);
    lines += write_failures(out, evidence);
    size_t taken = lines + summary_tables_least_lines(evidence);
    lines += write_answers(out, evidence, LINES - LESSER(taken, LINES));
    summary_write_tables(out, evidence, LINES - LESSER(lines, LINES));
    write_next(out, evidence, subject);
}

int summary_write(struct out *out, const struct inputs *inputs, const struct subject *subject)
{
    struct analysis analysis;
    analysis_open(&analysis, inputs);
    if (!subject->is_from_totals)
        evidence_want(&analysis);
    int error = analysis_run(&analysis);
    if (!error) {
        struct evidence evidence;
        evidence_gather(&evidence, &analysis);
        evidence_widen(&evidence, subject->start_unix_ns, subject->wall_ns);
        summary_write_evidence(out, &evidence, subject);
        evidence_free(&evidence);
    }
    analysis_close(&analysis);
    return error;
}
