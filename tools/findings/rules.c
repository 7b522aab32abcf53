/* The table of rules, and how their sightings become findings. */
#include "tools/findings/rules.h"

#include <stdlib.h>

#include "tools/base/messages.h"
#include "tools/findings/places.h"
#include "tools/findings/weigh.h"

#define LEAST_NS MILLISECOND

/* Of all the recorded time. */
#define LEAST_PERCENT_OUTSIDE 10

const struct rule *const rules[RULE_COUNT] = {
    [SMALL_COPIES] = &rule_small_copies,
    [ALLOCATION_CHURN] = &rule_allocation_churn,
    [SYNC_PER_LAUNCH] = &rule_sync_per_launch,
    [READ_BACK] = &rule_read_back,
    [START_UP] = &rule_start_up,
    [LAUNCH_BOUND] = &rule_launch_bound,
    [REPEATED_BUILD] = &rule_repeated_build,
    [PAGEABLE_COPY] = &rule_pageable_copy,
    [POLLING] = &rule_polling,
    [DEVICE_IDLE] = &rule_device_idle,
    [THROTTLING] = &rule_throttling,
    [FAILED_CALLS] = &rule_failed_calls,
    [LEAK] = &rule_leak,
};

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int by_finding(const struct sighting *a, const struct sighting *b)
{
    return a->rule != b->rule     ? ORDER(a->rule, b->rule)
           : a->phase != b->phase ? ORDER(a->phase, b->phase)
                                  : ORDER(a->key, b->key);
}

static int by_finding_and_process(const void *one, const void *other)
{
    const struct sighting *a = *(struct sighting *const *)one;
    const struct sighting *b = *(struct sighting *const *)other;
    return by_finding(a, b) ? by_finding(a, b) : ORDER(a->trace, b->trace);
}

static int by_saving(const void *one, const void *other)
{
    const struct finding *a = one;
    const struct finding *b = other;
    bool is_a_later = a->is_outside_steady_state || !a->saving_ns;
    bool is_b_later = b->is_outside_steady_state || !b->saving_ns;
    return is_a_later != is_b_later       ? ORDER(is_a_later, is_b_later)
           : a->saving_ns != b->saving_ns ? ORDER(b->saving_ns, a->saving_ns)
                                          : strcmp(a->evidence, b->evidence);
}

struct findings_result {
    struct sighting_book book;
    struct vector periods; /* struct busy_period */
    bool is_job;
    uint64_t steady_ns;
    uint64_t whole_ns;
    uint64_t replay_error_ns;
    struct vector findings;
};

static void judge(struct findings_result *result, struct sightings sightings)
{
    const struct rule *rule = rules[sightings.items[0]->rule];
    bool is_outside = sightings.items[0]->phase == OUTSIDE_STEADY_STATE;
    struct weight weight = sightings_weigh(sightings, &result->periods, result->is_job);
    uint64_t most_ns = LESSER(weight.savings_ns[LITTLE_WORK], result->whole_ns);
    uint64_t least_ns = LESSER(weight.savings_ns[MUCH_WORK], most_ns);
    uint64_t weighed_ns = rule->weighs_time_involved ? weight.involved_ns : most_ns;
    uint64_t needed_ns = is_outside ? result->whole_ns / 100 * LEAST_PERCENT_OUTSIDE
                                    : result->steady_ns / 100 * rule->least_percent;
    if (weight.sum.count < rule->least_count ||
        (rule->least_percent && weighed_ns < GREATER(needed_ns, LEAST_NS)))
        return;
    OUT_STRING(where, 1024);
    OUT_STRING(evidence, 1024);
    out_text(&evidence, is_outside ? "outside the steady state, " : "");
    const struct sighting *largest = sightings_locate(&where, sightings);
    rule->describe(&evidence, &weight.sum, largest);
    *VECTOR_ADD(result->findings, struct finding) =
        (struct finding){rule->name,
                         most_ns,
                         least_ns,
                         text_keep(out_string(&where)),
                         text_keep(out_string(&evidence)),
                         largest->advice ? largest->advice : rule->advice,
                         is_outside};
}

/* If the device would work through the host's gaps but for a wait, then that is the thing to fix.
 */
static void drop_explained_idling(struct vector *findings)
{
    struct finding *idle = NULL;
    struct finding *wait = NULL;
    VECTOR_EACH (struct finding, finding, *findings) {
        if (finding->is_outside_steady_state)
            continue;
        if (finding->rule == rule_device_idle.name)
            idle = finding;
        else if ((finding->rule == rule_read_back.name ||
                  finding->rule == rule_sync_per_launch.name) &&

                 (!wait || finding->saving_ns > wait->saving_ns))
            wait = finding;
    }
    if (!idle || !wait || wait->saving_ns < idle->saving_ns / 3 * 2)
        return;
    if (idle->saving_ns > wait->saving_ns + wait->saving_ns / 10) {
        OUT_STRING(evidence, 1200);
        out_format(&evidence, "%s; removing the host's gaps instead would save %s", wait->evidence,
                   readable_time(idle->saving_ns).text);
        wait->evidence = text_keep(out_string(&evidence));
    }
    findings->size -= sizeof(*idle);
    *idle = *(struct finding *)(findings->data + findings->size);
}

static void merge(const struct task *task, void *whole)
{
    struct findings_result *result = whole;
    struct sweep *sweep = task->state;
    for (size_t i = 0; i < task->part->traces.count; i++) {
        const struct process_state *process = &sweep->processes[i];
        const struct traced_process *traced = process->traced;
        if (process->launches)
            *VECTOR_ADD(result->periods, struct busy_period) = (struct busy_period){
                process->trace, GREATER(process->steady_start_ns, traced->offset_ns),
                LESSER(process->steady_end_ns, traced->end_ns), process->steady_end_ns != NEVER};
    }
    sweep_end(task);
    sightings_merge(&result->book, &sweep->book);
    result->replay_error_ns = GREATER(result->replay_error_ns, sweep->replay_error_ns);
}

static void finish(const struct analysis *analysis, void *whole)
{
    struct findings_result *result = whole;
    result->whole_ns = analysis->recorded.total_ns;
    result->is_job = analysis->is_job;
    result->steady_ns = busy_periods_ns(&result->periods, &analysis->recorded);
    result->steady_ns = result->steady_ns ? result->steady_ns : result->whole_ns;
    struct sighting **sightings = VECTOR_ITEMS(result->book.sightings.items, struct sighting *);
    size_t count = set_count(&result->book.sightings);
    if (count)
        qsort(sightings, count, sizeof(struct sighting *), by_finding_and_process);
    for (size_t first = 0, next = 0; first < count; first = next) {
        while (next < count && by_finding(sightings[first], sightings[next]) == 0)
            next++;
        judge(result, (struct sightings){sightings + first, next - first});
    }
    for (size_t i = 0; i < count; i++)
        free(sightings[i]->sampled);
    set_free(&result->book.sightings);
    vector_free(&result->periods);
    drop_explained_idling(&result->findings);
    size_t found = VECTOR_COUNT(result->findings, struct finding);
    if (found)
        qsort(result->findings.data, found, sizeof(struct finding), by_saving);
}

static void release(void *whole)
{
    vector_free(&((struct findings_result *)whole)->findings);
}

const struct analyzer findings_analyzer = {NEEDS_OUTER_CALLS | NEEDS_SCOPES | NEEDS_LOOP,
                                           GROUP_RANKS,
                                           sizeof(struct sweep),
                                           sizeof(struct findings_result),
                                           sweep_start,
                                           sweep_see,
                                           merge,
                                           finish,
                                           release};

const struct vector *findings_in(const struct analysis *analysis)
{
    return &((struct findings_result *)analysis_result(analysis, &findings_analyzer))->findings;
}

uint64_t findings_replay_error_ns(const struct analysis *analysis)
{
    return ((struct findings_result *)analysis_result(analysis, &findings_analyzer))
        ->replay_error_ns;
}
