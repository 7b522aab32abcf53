/* Reads the calls for the activity, beside the rules' own pass. */
#include "tools/summary/evidence.h"

#include "tools/findings/rules.h"
#include "tools/input/unknown_calls.h"

int evidence_gather_totals(struct evidence *evidence, const struct inputs *inputs)
{
    *evidence = (struct evidence){.inputs = inputs,
                                  .knows_wall = true,
                                  .wall_ns = inputs_recorded_ns(inputs),
                                  .knows_calls = !unknown_calls_exist(inputs),
                                  .knows_rows = true};
    for (size_t i = 0; i < inputs->count; i++) {
        const struct trace *trace = &inputs->traces[i];
        evidence->has_pauses |= trace->was_paused;
        evidence->knows_wall &= trace_knows_wall(trace);
        evidence->knows_rows &= !trace->tail_size;
        evidence->calls += trace->calls;
        evidence->dropped += trace->tail_size ? 0 : trace_dropped(trace);
    }
    int error = totals_merge(&evidence->totals, inputs->traces, inputs->count);
    VECTOR_EACH (struct total, total, evidence->totals.items)
        evidence->failed += total->errors;
    return error;
}

int evidence_gather(struct evidence *evidence, const struct inputs *inputs)
{
    int error = evidence_gather_totals(evidence, inputs);
    evidence->has_activity = true;
    for (size_t i = 0; i < inputs->count; i++) {
        const struct trace *trace = &inputs->traces[i];
        evidence->has_activity &= !trace_missing_rows(trace) && trace->span_rows == trace->spans;
    }
    struct rules_job rules;
    rules_start(&rules, inputs, &evidence->findings);
    if (!error && evidence->has_activity)
        error = activity_measure_with_steps(&evidence->activity, inputs);
    int rules_error = rules_finish(&rules);
    return error ? error : rules_error;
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
    evidence->activity.first_launch_ns += evidence->activity.has_launch ? before_ns : 0;
    evidence->wall_ns = wall_ns;
}

void evidence_free(struct evidence *evidence)
{
    vector_free(&evidence->findings);
    activity_free(&evidence->activity);
    totals_free(&evidence->totals);
}
