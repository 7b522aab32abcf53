/* Starts and ends the pass, and the rules' states for each process. */
#include <stdlib.h>

#include "tools/findings/rule.h"

static bool has_cpu_device(const struct trace *trace)
{
    struct device device;
    for (size_t position = 0; trace_next_device(trace, &position, &device);)
        if (device.is_cpu)
            return true;
    return false;
}

void *state_new(size_t size)
{
    return size ? must_have(calloc(1, size)) : NULL;
}

static void start_process(struct process_state *process, const struct traced_process *traced)
{
    process->trace = traced->trace;
    process->has_cpu_device = has_cpu_device(traced->trace);
    process->offset_ns = traced->offset_ns;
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
        if (rules[claim->rule]->goes_by & process->trace->narrowed)
            claim->amounts = (struct amounts){0};
    totals_free(&totals);
}

void sweep_start(const struct task *task)
{
    struct sweep *sweep = task->state;
    sweep->processes = state_new(task->part->traces.count * sizeof(*sweep->processes));
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        FIELDS_EACH (role, rules[rule]->roles)
            sweep->listeners[role] |= 1U << rule;
    for (size_t i = 0; i < task->part->traces.count; i++)
        start_process(&sweep->processes[i], &task->part->processes[i]);
}

void sweep_end(const struct task *task)
{
    struct sweep *sweep = task->state;
    threads_end(sweep);
    for (size_t i = 0; i < task->part->traces.count; i++)
        end_process(sweep, &sweep->processes[i]);
    free(sweep->processes);
    vector_free(&sweep->threads);
    vector_free(&sweep->device_ends_ns);
}
