/* Starts and ends the pass, and the rules' states for each process. */
#include <stdlib.h>

#include "tools/base/messages.h"
#include "tools/findings/rule.h"

static bool has_cpu_device(const struct trace *trace)
{
    struct device device;
    for (size_t position = 0; trace_next_device(trace, &position, &device);)
        if (device.is_cpu)
            return true;
    return false;
}

static void start_process(struct process_state *process, const struct trace *trace,
                          uint64_t origin_unix_ns)
{
    size_t count = VECTOR_COUNT(trace->functions, struct trace_function);
    process->trace = trace;
    process->has_cpu_device = has_cpu_device(trace);
    process->offset_ns = trace_offset_ns(trace, origin_unix_ns);
    process->traits = state_new(count * sizeof(struct traits));
    for (size_t id = 0; id < count; id++) {
        struct trace_function function = trace_function(trace, id);
        process->traits[id] = traits_of(trace_text(trace, function.api),
                                        trace_text(trace, function.name), function.category);
    }
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        process->of_rule[rule] = state_new(rules[rule]->process_size);
}

static void end_process(struct sweep *sweep, struct process_state *process)
{
    struct totals totals = {0};
    bool lacks_rows = trace_missing_rows(process->trace);
    if (lacks_rows)
        must(totals_merge(&totals, process->trace, 1));
    for (size_t rule = 0; rule < RULE_COUNT; rule++) {
        if (rules[rule]->finish)
            rules[rule]->finish(process, process->of_rule[rule]);
        if (rules[rule]->see_totals && lacks_rows)
            rules[rule]->see_totals(sweep, process, &totals);
        free(process->of_rule[rule]);
    }
    for (struct claim *claim = process->claims; claim; claim = claim->next)
        if (rules[claim->rule]->needs & process->trace->narrowed)
            claim->amounts = (struct amounts){0};
    totals_free(&totals);
    free(process->traits);
}

int sweep_run(struct sweep *sweep, const struct inputs *inputs)
{
    *sweep = (struct sweep){0};
    rank_parts_open(&sweep->parts, inputs);
    inputs = &sweep->parts.inputs;
    sweep->processes = must_have(calloc(inputs->count, sizeof(*sweep->processes)));
    busy_init(&sweep->devices, inputs);
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        FIELDS_EACH (role, rules[rule]->roles)
            sweep->listeners[role] |= 1U << rule;
    uint64_t origin_unix_ns = traces_origin_unix_ns(inputs->traces, inputs->count);
    for (size_t i = 0; i < inputs->count; i++)
        start_process(&sweep->processes[i], &inputs->traces[i], origin_unix_ns);
    int error = 0;
    for (struct rank_part part; !error && rank_parts_next(&sweep->parts, &part);)
        error = events_read(sweep, &part, origin_unix_ns);
    for (size_t i = 0; i < inputs->count; i++)
        end_process(sweep, &sweep->processes[i]);
    return error;
}

void sweep_free(struct sweep *sweep)
{
    set_free(&sweep->claims);
    busy_free(&sweep->devices);
    free(sweep->processes);
    free(sweep->parts.inputs.traces);
    rank_parts_close(&sweep->parts);
}
