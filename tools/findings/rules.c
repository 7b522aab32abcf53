/* The table of rules, and how their claims become findings. */
#include "tools/findings/rules.h"

#include <stdlib.h>

#include "tools/base/messages.h"
#include "tools/findings/weigh.h"
#include "tools/input/recorded.h"
#include "tools/symbols/sources.h"

#define LEAST_NS MILLISECOND

const struct rule *const rules[RULE_COUNT] = {
    [SMALL_COPIES] = &rule_small_copies,
    [ALLOCATION_CHURN] = &rule_allocation_churn,
    [SYNC_PER_LAUNCH] = &rule_sync_per_launch,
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

static int by_finding(const struct claim *a, const struct claim *b)
{
    return a->rule != b->rule ? ORDER(a->rule, b->rule) : ORDER(a->key, b->key);
}

static int by_finding_and_thread(const void *one, const void *other)
{
    const struct claim *a = *(struct claim *const *)one;
    const struct claim *b = *(struct claim *const *)other;
    return by_finding(a, b)       ? by_finding(a, b)
           : a->trace != b->trace ? ORDER(a->trace, b->trace)
                                  : ORDER(a->thread, b->thread);
}

static int by_saving(const void *one, const void *other)
{
    const struct finding *a = one;
    const struct finding *b = other;
    return a->saving_ns.number != b->saving_ns.number
               ? ORDER(b->saving_ns.number, a->saving_ns.number)
               : strcmp(a->evidence, b->evidence);
}

static void judge(struct claims claims, uint64_t whole_ns, struct vector *findings)
{
    const struct rule *rule = rules[claims.items[0]->rule];
    struct weight weight = claims_weigh(claims);
    uint64_t weighed_ns = rule->weighs_time_involved ? weight.involved_ns : weight.saving_ns;
    if (weight.sum.count < rule->least_count ||
        (rule->least_percent &&
         weighed_ns < GREATER(whole_ns / 100 * rule->least_percent, LEAST_NS)))
        return;
    OUT_STRING(where, 1024);
    OUT_STRING(evidence, 1024);
    rule->describe(&evidence, &weight.sum, claims_locate(&where, claims));
    struct finding finding = {rule->name, cell_number(LESSER(weight.saving_ns, whole_ns)),
                              text_keep(out_string(&where)), text_keep(out_string(&evidence)),
                              rule->advice};
    must(vector_append(findings, &finding, sizeof(finding)));
}

/* On one thread no two rules claim the same time, but on several they can. */
static void share_out(struct finding *findings, size_t count, uint64_t whole_ns)
{
    for (size_t i = 0; i < count; i++) {
        findings[i].saving_ns.number = LESSER(findings[i].saving_ns.number, whole_ns);
        whole_ns -= findings[i].saving_ns.number;
    }
}

struct findings_result {
    struct claim_book book;
    struct vector findings;
};

static void merge(const struct task *task, void *whole)
{
    struct sweep *sweep = task->state;
    sweep_end(task);
    claims_merge(&((struct findings_result *)whole)->book, &sweep->book);
}

static void finish(const struct analysis *analysis, void *whole)
{
    struct findings_result *result = whole;
    uint64_t whole_ns = analysis->recorded.total_ns;
    struct claim **claims = VECTOR_ITEMS(result->book.claims.items, struct claim *);
    size_t count = set_count(&result->book.claims);
    if (count)
        qsort(claims, count, sizeof(struct claim *), by_finding_and_thread);
    for (size_t first = 0, next = 0; first < count; first = next) {
        while (next < count && by_finding(claims[first], claims[next]) == 0)
            next++;
        judge((struct claims){claims + first, next - first}, whole_ns, &result->findings);
    }
    set_free(&result->book.claims);
    size_t found = VECTOR_COUNT(result->findings, struct finding);
    if (found)
        qsort(result->findings.data, found, sizeof(struct finding), by_saving);
    share_out(VECTOR_ITEMS(result->findings, struct finding), found, whole_ns);
}

static void release(void *whole)
{
    vector_free(&((struct findings_result *)whole)->findings);
}

const struct analyzer findings_analyzer = {NEEDS_OUTER_CALLS | NEEDS_SCOPES,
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
