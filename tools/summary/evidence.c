/* Asks for the analyzers that the summary needs, and collects what they have found. */
#include "tools/summary/evidence.h"

#include "tools/findings/rules.h"
#include "tools/input/unknown_calls.h"

static uint64_t lacks_rows(const struct trace *trace)
{
    return trace_missing_rows(trace) || trace->span_rows != trace->spans;
}

void evidence_want(struct analysis *analysis)
{
    analysis_want(analysis, &findings_analyzer, NULL);
    if (inputs_sum(analysis->inputs, lacks_rows))
        return;
    analysis_want(analysis, &wall_analyzer, NULL);
    analysis_want(analysis, &work_analyzer, NULL);
    analysis_want(analysis, &busy_analyzer, NULL);
    analysis_want(analysis, &step_analyzer, NULL);
    analysis_want(analysis, &memory_analyzer, NULL);
}

static void take_results(struct evidence *evidence, const struct analysis *analysis)
{
    const struct wall_result *wall = analysis_result(analysis, &wall_analyzer);
    const struct step_result *steps = analysis_result(analysis, &step_analyzer);
    evidence->has_findings = analysis_result(analysis, &findings_analyzer);
    if (evidence->has_findings)
        evidence->findings = *findings_in(analysis);
    if (!wall)
        return;
    evidence->has_activity = true;
    evidence->wall = wall->mean;
    evidence->work = *(struct work_result *)analysis_result(analysis, &work_analyzer);
    evidence->devices = *(struct vector *)analysis_result(analysis, &busy_analyzer);
    evidence->memory = analysis_result(analysis, &memory_analyzer);
    evidence->steps = steps ? *steps : (struct step_result){0};
}

void evidence_gather(struct evidence *evidence, const struct analysis *analysis)
{
    const struct inputs *inputs = analysis->inputs;
    *evidence = (struct evidence){.inputs = inputs,
                                  .has_pauses = analysis->recorded.has_pauses,
                                  .knows_wall = true,
                                  .wall_ns = analysis->recorded.total_ns,
                                  .knows_calls = !unknown_calls_exist(inputs),
                                  .knows_rows =
                                      !inputs->whole || !inputs_sum(inputs->whole, trace_dropped)};
    for (size_t i = 0; i < inputs->count; i++) {
        const struct trace *trace = &inputs->traces[i];
        evidence->knows_wall &= trace_knows_wall(trace);
        evidence->knows_rows &= !trace->tail_size;
        evidence->calls += trace->calls;
        evidence->dropped += trace->tail_size ? 0 : trace_dropped(trace);
    }
    must(totals_merge(&evidence->totals, inputs->traces, inputs->count));
    VECTOR_EACH (struct total, total, evidence->totals.items)
        evidence->failed += total->errors;
    take_results(evidence, analysis);
}

void evidence_widen(struct evidence *evidence, uint64_t start_unix_ns, uint64_t wall_ns)
{
    if (evidence->has_pauses || wall_ns <= evidence->wall_ns)
        return;
    uint64_t origin_unix_ns =
        traces_origin_unix_ns(evidence->inputs->traces, evidence->inputs->count);
    /* Another host's clock may put its start anywhere. */
    uint64_t before_ns =
        LESSER(origin_unix_ns - LESSER(start_unix_ns, origin_unix_ns), wall_ns - evidence->wall_ns);
    evidence->wall.first_launch_ns += evidence->wall.has_launch ? before_ns : 0;
    evidence->wall_ns = wall_ns;
}

void evidence_free(struct evidence *evidence)
{
    totals_free(&evidence->totals);
}
