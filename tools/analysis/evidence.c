/* Reads the calls for the activity, beside the rules' own pass. */
#include "tools/analysis/evidence.h"

#include "tools/findings/rules.h"

int evidence_gather(struct evidence *evidence, const struct inputs *inputs)
{
    *evidence = (struct evidence){.inputs = inputs,
                                  .has_activity = true,
                                  .knows_wall = true,
                                  .wall_ns = activity_recorded_ns(inputs)};
    for (size_t i = 0; i < inputs->count; i++) {
        const struct trace *trace = &inputs->traces[i];
        evidence->has_pauses |= trace->was_paused;
        evidence->knows_wall &= trace_knows_wall(trace);
        evidence->calls += trace->calls;
        evidence->dropped += trace_dropped(trace);
        evidence->has_activity &= trace->rows == trace->calls && trace->span_rows == trace->spans;
    }
    int error = totals_merge(&evidence->totals, inputs->traces, inputs->count);
    VECTOR_EACH (struct total, total, evidence->totals.items)
        evidence->failed += total->errors;
    struct rules_job rules;
    rules_start(&rules, inputs, &evidence->findings);
    if (!error && evidence->has_activity)
        error = activity_measure_with_steps(&evidence->activity, inputs);
    int rules_error = rules_finish(&rules);
    return error ? error : rules_error;
}

void evidence_free(struct evidence *evidence)
{
    vector_free(&evidence->findings);
    activity_free(&evidence->activity);
    totals_free(&evidence->totals);
}
