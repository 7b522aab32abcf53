/* Starts and ends the pass, and the rules' states for each process. */
#include <stdlib.h>

#include "tools/findings/rule.h"
#include "tools/stream/loop.h"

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

/* A window has what lies in it of the whole run's, or else counts as one. */
static struct traced_process with_steady_state(const struct inputs *inputs,
                                               const struct traced_process *traced)
{
    if (!inputs->whole)
        return *traced;
    struct traced_process whole = *traced;
    whole.trace = &inputs->whole->traces[traced->trace - inputs->traces];
    whole.end_ns = whole.offset_ns + whole.trace->wall_ns;
    steady_state_find(&whole, inputs->step_mark);
    return whole.steady_start_ns < traced->end_ns && whole.steady_end_ns > traced->steady_start_ns
               ? whole
               : *traced;
}

static void start_process(struct process_state *process, const struct inputs *inputs,
                          const struct traced_process *traced)
{
    process->traced = traced;
    process->trace = traced->trace;
    process->last_launch.end_ns = NEVER;
    process->has_cpu_device = has_cpu_device(traced->trace);
    struct traced_process run = with_steady_state(inputs, traced);
    uint64_t steps = run.steady_steps;
    uint64_t step_ns = steps ? (run.steady_end_ns - run.steady_start_ns) / steps : 0;
    process->steady_start_ns = steps ? run.steady_start_ns : 0;
    process->steady_end_ns = steps ? LESSER(run.steady_end_ns + step_ns, traced->end_ns) : NEVER;
    host_samples_load(&process->samples, traced->trace, traced->offset_ns);
    /* A processor has to wake threads. */
    replay_open(&process->replay, (process->has_cpu_device ? 25 : 10) * MICROSECOND, step_ns);
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        process->of_rule[rule] = state_new(rules[rule]->process_size);
}

static void share_savings(struct process_state *process)
{
    uint64_t sighted_ns[RULE_COUNT][PHASES] = {0};
    for (struct sighting *sighting = process->sightings; sighting; sighting = sighting->next)
        sighted_ns[sighting->rule][sighting->phase] += sighting->amounts.removed_ns;
    for (struct sighting *sighting = process->sightings; sighting; sighting = sighting->next) {
        if (rules[sighting->rule]->goes_by & process->trace->narrowed) {
            sighting->amounts = (struct amounts){0};
            continue;
        }
        uint64_t removed_ns = GREATER(sighted_ns[sighting->rule][sighting->phase],
                                      process->removed_ns[sighting->rule][sighting->phase]);
        for (enum extreme extreme = 0; extreme < EXTREMES; extreme++) {
            uint64_t saving_ns = replay_saving_ns(
                &process->replay, scenario_of(sighting->rule, sighting->phase), extreme);
            sighting->savings_ns[extreme] =
                sighting->estimated_ns +
                share_of(saving_ns, sighting->amounts.removed_ns, GREATER(removed_ns, 1));
        }
        if (sighting->may_save_nothing)
            sighting->savings_ns[MUCH_WORK] = 0;
    }
}

static void end_process(struct sweep *sweep, struct process_state *process)
{
    struct totals totals = {0};
    bool lacks_rows = trace_missing_rows(process->trace);
    if (lacks_rows)
        must(totals_merge(&totals, process->trace, 1));
    for (size_t rule = 0; rule < RULE_COUNT; rule++) {
        if (rules[rule]->finish)
            rules[rule]->finish(sweep, process, process->of_rule[rule]);
        if (rules[rule]->see_totals && lacks_rows)
            rules[rule]->see_totals(sweep, process, &totals);
        free(process->of_rule[rule]);
    }
    totals_free(&totals);
    SET_EACH (const struct vote, vote, process->votes) {
        struct sighting *sighting = (struct sighting *)(uintptr_t)vote->key;
        if (!sighting->sampled) {
            sighting->sampled = must_have(malloc(sizeof(*sighting->sampled)));
            *sighting->sampled = votes_decide(&process->votes, sighting);
        }
    }
    set_free(&process->votes);
    host_samples_free(&process->samples);
    must(process->launched.error);
    map_free(&process->launched);
    replay_restart(&process->replay);
    share_savings(process);
    sweep->replay_error_ns = GREATER(sweep->replay_error_ns, replay_error_ns(&process->replay));
}

void sweep_start(const struct task *task)
{
    struct sweep *sweep = task->state;
    sweep->processes = state_new(task->part->traces.count * sizeof(*sweep->processes));
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        FIELDS_EACH (role, rules[rule]->roles)
            sweep->listeners[role] |= 1U << rule;
    for (size_t i = 0; i < task->part->traces.count; i++)
        start_process(&sweep->processes[i], task->analysis->inputs, &task->part->processes[i]);
}

void sweep_end(const struct task *task)
{
    struct sweep *sweep = task->state;
    lanes_end(sweep);
    for (size_t i = 0; i < task->part->traces.count; i++)
        end_process(sweep, &sweep->processes[i]);
    free(sweep->processes);
    vector_free(&sweep->lanes);
    vector_free(&sweep->device_ends_ns);
}
