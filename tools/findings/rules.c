/* The table of rules, and how their sightings become findings. */
#include "tools/findings/rules.h"

#include <stdlib.h>

#include "tools/base/intervals.h"
#include "tools/base/messages.h"
#include "tools/findings/places.h"
#include "tools/input/recorded.h"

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
    struct intervals steady_states;
    uint64_t steady_ns;
    uint64_t whole_ns;
    uint64_t replay_error_ns;
    struct vector findings;
};

/* Frees them. */
static uint64_t union_ns(struct intervals *intervals, const struct recorded *recorded)
{
    struct recorded_clock clock = {.recorded = recorded};
    uint64_t ns = 0;
    intervals_settle(intervals, UINT64_MAX);
    VECTOR_EACH (struct pair, joined, intervals->settled) {
        uint64_t start_ns = recorded_until(&clock, joined->key);
        ns += recorded_until(&clock, joined->value) - start_ns;
    }
    intervals_free(intervals);
    return ns;
}

/* Processes side by side save less than their sum. Each has a period, from first to last. */
static struct pair union_and_sum_of_periods(struct sightings sightings)
{
    struct intervals periods = {0};
    uint64_t sum_ns = 0;
    struct pair period = {NEVER, 0};
    for (size_t i = 0; i < sightings.count; i++) {
        const struct sighting *sighting = sightings.items[i];
        period = (struct pair){LESSER(period.key, sighting->first_ns),
                               GREATER(period.value, sighting->last_ns)};
        if (i + 1 < sightings.count && sightings.items[i + 1]->trace == sighting->trace)
            continue;
        sum_ns += less_or_zero(period.value, period.key);
        intervals_add(&periods, period.key, period.value);
        period = (struct pair){NEVER, 0};
    }
    return (struct pair){union_ns(&periods, &(struct recorded){0}), sum_ns};
}

static void judge(struct findings_result *result, struct sightings sightings)
{
    const struct rule *rule = rules[sightings.items[0]->rule];
    bool is_outside = sightings.items[0]->phase == OUTSIDE_STEADY_STATE;
    struct amounts sum = {0};
    uint64_t savings_ns[EXTREMES] = {0};
    for (size_t i = 0; i < sightings.count; i++) {
        amounts_add(&sum, sightings.items[i]->amounts);
        for (size_t extreme = 0; extreme < EXTREMES; extreme++)
            savings_ns[extreme] += sightings.items[i]->savings_ns[extreme];
    }
    struct pair periods = union_and_sum_of_periods(sightings);
    uint64_t most_ns =
        LESSER(share_of(savings_ns[LITTLE_WORK], periods.key, periods.value), result->whole_ns);
    uint64_t least_ns =
        LESSER(share_of(savings_ns[MUCH_WORK], periods.key, periods.value), most_ns);
    uint64_t weighed_ns = rule->weighs_time_involved
                              ? share_of(sum.involved_ns, periods.key, periods.value)
                              : most_ns;
    uint64_t needed_ns = is_outside ? result->whole_ns / 100 * LEAST_PERCENT_OUTSIDE
                                    : result->steady_ns / 100 * rule->least_percent;
    if (sum.count < rule->least_count ||
        (rule->least_percent && weighed_ns < GREATER(needed_ns, LEAST_NS)))
        return;
    OUT_STRING(where, 1024);
    OUT_STRING(evidence, 1024);
    out_text(&evidence, is_outside ? "outside the steady state, " : "");
    rule->describe(&evidence, &sum, sightings_locate(&where, sightings));
    *VECTOR_ADD(result->findings, struct finding) =
        (struct finding){rule->name,
                         most_ns,
                         least_ns,
                         text_keep(out_string(&where)),
                         text_keep(out_string(&evidence)),
                         rule->advice,
                         is_outside};
}

/* If the device would work through the host's gaps but for a wait, then that is the thing to fix.
 */
static void drop_explained_idling(struct vector *findings)
{
    struct finding *idle = NULL;
    struct finding *wait = NULL;
    VECTOR_EACH (struct finding, finding, *findings) {
        if (finding->rule == rule_device_idle.name)
            idle = finding;
        else if ((finding->rule == rule_read_back.name ||
                  finding->rule == rule_sync_per_launch.name) &&
                 !finding->is_outside_steady_state &&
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
        const struct traced_process *process = &task->part->processes[i];
        if (process->steady_steps)
            intervals_add(&result->steady_states, process->steady_start_ns,
                          sweep->processes[i].steady_end_ns);
        else if (sweep->processes[i].launches)
            intervals_add(&result->steady_states, process->offset_ns, process->end_ns);
    }
    sweep_end(task);
    sightings_merge(&result->book, &sweep->book);
    result->replay_error_ns = GREATER(result->replay_error_ns, sweep->replay_error_ns);
}

static void finish(const struct analysis *analysis, void *whole)
{
    struct findings_result *result = whole;
    result->whole_ns = analysis->recorded.total_ns;
    result->steady_ns = union_ns(&result->steady_states, &analysis->recorded);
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
    set_free(&result->book.sightings);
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
