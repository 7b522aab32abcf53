/* Decides whether the traces can answer each budget, and answers from the totals where they do. */
#include <stdlib.h>

#include "tools/base/messages.h"
#include "tools/base/spelling.h"
#include "tools/compare/budget.h"
#include "tools/compare/gaps.h"
#include "tools/input/recorded.h"
#include "tools/views/memory.h"

/* After these, what was recorded is whole in itself, and may be what the user means. */
#define GAPS_OF_PARTS                                                                              \
    (GAP_RUNNING | GAP_UNCLEAN | GAP_PAUSED | GAP_UNSEEN | GAP_RANKS | GAP_FILTERED)

#define PARTIAL_HINT "; --partial judges what was recorded"

struct grounds {
    const struct inputs *inputs;
    struct totals totals;
    unsigned gaps;
    bool accepts_part;
};

/* The totals of the functions that a budget selects. */
struct selected {
    size_t functions;
    size_t counted_functions; /* getters that were only counted */
    uint64_t sums[METRIC_COUNT];
    uint64_t sized;
    uint64_t spans;
    bool has_nested;
    const char *unsized_copy; /* a function that copied an amount that is not known */
};

static struct selected select_totals(const struct budget *budget, const struct totals *totals)
{
    struct selected selected = {0};
    VECTOR_EACH (struct total, total, totals->items) {
        if (!budget_selects(budget, total->name, total->symbol, total->category))
            continue;
        bool has_nested = total->self_ns < total->total_ns;
        selected.functions++;
        selected.counted_functions += total->counted_only > 0;
        for (int metric = 0; metric < METRIC_COUNT; metric++)
            selected.sums[metric] += metric_of_total(total, (enum metric)metric);
        selected.sized += total->sized;
        selected.spans += total->spans;
        selected.has_nested |= has_nested;
        if (total->category == CATEGORY_MEMCPY && !has_nested &&
            total->sized + total->errors < total->timed)
            selected.unsized_copy = total->name;
    }
    return selected;
}

static bool has_api(const struct totals *totals, const char *api)
{
    VECTOR_EACH (struct total, total, totals->items)
        if (strcmp(total->api, api) == 0)
            return true;
    return false;
}

static bool names_kernel(const char *selector, const struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        VECTOR_EACH (uint32_t, offset, inputs->traces[i].strings)
            if (*offset && glob_names(selector, trace_text(&inputs->traces[i], *offset)))
                return true;
    return false;
}

/* For a glob that matches no call: either it names a real function, or it is a mistake. */
static void doubt_absence(struct out *problem, const struct budget *budget,
                          const struct grounds *grounds)
{
    for (const char *const *name = known_functions; *name; name++) {
        if (!glob_matches(budget->selector, *name))
            continue;
        if (glob_matches("cuda*", budget->selector) && !grounds->accepts_part &&
            has_api(&grounds->totals, "cuda_driver") && !has_api(&grounds->totals, "cuda"))
            out_text(problem, "only the CUDA driver's calls were seen, as when the runtime is "
                              "linked statically; name the driver's function or a category");
        return;
    }
    if (names_kernel(budget->selector, grounds->inputs)) {
        out_text(problem, "a selector is a category or a function, not a kernel or a model; put a "
                          "range around its launches");
        return;
    }
    struct spelling spelling = {.typed = budget->selector};
    spelling_offer_all(&spelling, category_words);
    VECTOR_EACH (struct total, total, grounds->totals.items)
        spelling_offer(&spelling, total->name);
    spelling_offer_all(&spelling, known_functions);
    out_format(problem, "'%s' is no category, and matches no function that is known or was called",
               budget->selector);
    spelling_suggest(problem, &spelling, "; 'acceltap check --help' lists the categories");
}

/* Only for one function that was called is it known which category a glob is about. */
static bool may_be_filtered(const struct budget *budget, const struct grounds *grounds)
{
    uint64_t categories = budget->category >= 0 ? 1U << budget->category : ALL_CATEGORIES;
    VECTOR_EACH (struct total, total, grounds->totals.items)
        if (budget->category < 0 && strcmp(total->name, budget->selector) == 0)
            categories = 1U << total->category;
    for (size_t i = 0; i < grounds->inputs->count; i++)
        if (grounds->inputs->traces[i].narrowed & categories)
            return true;
    return false;
}

static bool has_replayed(const struct inputs *inputs, int category)
{
    for (size_t i = 0; i < inputs->count; i++)
        VECTOR_EACH (const struct trace_list, list, inputs->traces[i].lists)
            if ((int)list->item.category == category)
                return true;
    return false;
}

static void doubt_gaps(struct out *problem, const struct budget *budget,
                       const struct grounds *grounds)
{
    unsigned gaps = GAP_DAMAGED | GAP_PAUSED_WORKER | (grounds->accepts_part ? 0 : GAPS_OF_PARTS);
    if (budget->needs_rows)
        gaps |= GAPS_IN_ROWS | (budget->range ? GAP_DROPPED_RANGES : 0);
    if (budget->metric == METRIC_DEVICE)
        gaps |= GAP_NO_DEVICE_TIME | (grounds->accepts_part ? 0 : GAP_UNCOLLECTED) |
                (budget->needs_rows ? GAP_DROPPED_SPANS : 0);
    if (!may_be_filtered(budget, grounds))
        gaps &= ~GAP_FILTERED;
    if (budget->is_wall)
        gaps &= ~(GAP_PAUSED | GAP_PAUSED_WORKER | GAP_UNSEEN | GAP_FILTERED);
    gaps &= grounds->gaps;
    if (!gaps && !grounds->accepts_part &&
        (budget->category == CATEGORY_MEMCPY || budget->category == CATEGORY_MEMSET) &&
        (budget->metric == METRIC_BYTES || budget->metric == METRIC_DEVICE) &&
        has_replayed(grounds->inputs, budget->category))
        out_text(
            problem,
            "graphs or command lists do some of this work, and count as launches" PARTIAL_HINT);
    if (!gaps)
        return;
    out_text(problem, "the run ");
    gaps_describe(problem, grounds->inputs, gaps);
    if (!(gaps & ~(GAPS_OF_PARTS | GAP_UNCOLLECTED)))
        out_text(problem, PARTIAL_HINT);
    else if (gaps & GAPS_IN_ROWS && !(gaps & GAP_DAMAGED) && !budget->range)
        out_text(problem, ", and its totals alone do not give this figure");
}

static bool has_done_work(const struct selected *selected)
{
    return selected->sums[METRIC_CALLS] > selected->sums[METRIC_ERRORS];
}

/* A metric that the selected calls do not have would pass any limit. */
static void doubt_bytes(struct out *problem, const struct selected *selected,
                        const struct grounds *grounds)
{
    if (has_done_work(selected) && !selected->sized)
        out_text(problem, "no size is known for these calls");
    else if (selected->unsized_copy && !grounds->accepts_part)
        out_format(problem, "the size of some calls of %s is not known" PARTIAL_HINT,
                   selected->unsized_copy);
}

/* Beside other functions, a getter's time is too small to matter, but its count is not. */
static void doubt_getters(struct out *problem, const struct budget *budget,
                          const struct selected *selected)
{
    bool is_count = budget->metric == METRIC_CALLS || budget->metric == METRIC_ERRORS;
    if (selected->counted_functions &&
        (is_count ? budget->needs_rows : selected->counted_functions == selected->functions))
        out_text(problem, "the getters among these calls were only counted; 'acceltap run "
                          "--getters record' gives them rows and times");
}

static bool needs_rows(const struct budget *budget, const struct selected *selected)
{
    bool may_count_twice =
        selected->functions > 1 && budget_counts_once(budget) && budget->metric != METRIC_DEVICE;
    bool would_count_frees = budget->category == CATEGORY_MEMORY && budget->metric == METRIC_BYTES;
    return budget->range || would_count_frees || budget->takes_inner_spans ||
           (selected->has_nested && may_count_twice);
}

static void judge_by_totals(struct budget *budget, const struct grounds *grounds)
{
    VECTOR_EACH (struct total, total, grounds->totals.items)
        budget->copies_only |= budget->metric == METRIC_BYTES &&
                               total->category == CATEGORY_MEMCPY &&
                               budget_selects(budget, total->name, total->symbol, total->category);
    struct selected selected = select_totals(budget, &grounds->totals);
    budget->was_called = selected.functions;
    if (budget->metric == METRIC_DEVICE) {
        budget->takes_inner_spans =
            selected.has_nested && (budget->category < 0 || !selected.spans);
        budget->should_have_spans = has_done_work(&selected);
        budget->has_spans = selected.spans;
    }
    budget->needs_rows = needs_rows(budget, &selected) || grounds->inputs->whole;
    budget->measured = budget->needs_rows ? 0 : selected.sums[budget->metric];

    OUT_STRING(problem, MESSAGE_SIZE);
    if (budget->category < 0 && !selected.functions)
        doubt_absence(&problem, budget, grounds);
    if (!problem.size)
        doubt_gaps(&problem, budget, grounds);
    if (!problem.size)
        doubt_getters(&problem, budget, &selected);
    if (!problem.size && budget->metric == METRIC_BYTES)
        doubt_bytes(&problem, &selected, grounds);
    budget_refuse(budget, &problem);
}

static void judge_wall(struct budget *budget, const struct grounds *grounds)
{
    budget->was_called = true;
    budget->measured = inputs_length_ns(grounds->inputs);
    OUT_STRING(problem, MESSAGE_SIZE);
    doubt_gaps(&problem, budget, grounds);
    budget_refuse(budget, &problem);
}

static int judge_peak(struct budget *budget, const struct grounds *grounds)
{
    OUT_STRING(problem, MESSAGE_SIZE);
    budget->needs_rows = budget->was_called = true;
    doubt_gaps(&problem, budget, grounds);
    budget->needs_rows = false;
    struct analysis analysis;
    analysis_open(&analysis, grounds->inputs);
    analysis_want(&analysis, &memory_analyzer, NULL);
    int error = problem.size ? 0 : analysis_run(&analysis);
    const struct memory_result *result = analysis_result(&analysis, &memory_analyzer);
    SET_EACH (const struct device_memory, memory, result->devices)
        budget->measured = GREATER(budget->measured, memory->peak_bytes);
    analysis_close(&analysis);
    if (!problem.size && !budget->measured && select_totals(budget, &grounds->totals).sized)
        out_text(&problem, "none of the run's allocations is known to be a device's memory");
    budget_refuse(budget, &problem);
    return error;
}

/* Nothing but the trace can vouch for a range's name, so one that never occurred is a mistake. */
static void doubt_range(struct budget *budget, const struct inputs *inputs)
{
    struct spelling spelling = {.typed = budget->range};
    for (const struct trace *trace = inputs->traces; trace < inputs->traces + inputs->count;
         trace++)
        VECTOR_EACH (uint32_t, offset, trace->labels)
            if (strcmp(trace_text(trace, *offset), budget->range) != 0)
                spelling_offer(&spelling, trace_text(trace, *offset));
    OUT_STRING(problem, MESSAGE_SIZE);
    out_format(&problem, "the %s has no range '%s'", inputs->whole ? "window" : "run",
               budget->range);
    spelling_suggest(&problem, &spelling, "; 'acceltap report --by range' lists its ranges");
    budget_refuse(budget, &problem);
}

/* Only where the answer would be another if the other threads' calls counted. */
static void doubt_threads(struct budget *budget)
{
    if (budget->measured > budget->limit || budget->elsewhere <= budget->limit - budget->measured ||
        (budget->work && !scope_may_lack_work(budget->work, budget->work_elsewhere)))
        return;
    budget->problem = must_have(strdup(
        "other threads made such calls during the range, which has little or no work of its own "
        "and may have caused them; --partial leaves them out"));
}

int budgets_judge(struct budget *budgets, size_t count, const struct inputs *inputs,
                  bool accepts_part)
{
    struct grounds grounds = {inputs, .gaps = gaps_find(inputs), .accepts_part = accepts_part};
    must(totals_merge(&grounds.totals, inputs_whole(inputs)->traces, inputs->count));
    int error = 0;
    for (size_t i = 0; i < count && !error; i++)
        if (budgets[i].is_peak)
            error = judge_peak(&budgets[i], &grounds);
        else
            (budgets[i].is_wall ? judge_wall : judge_by_totals)(&budgets[i], &grounds);
    totals_free(&grounds.totals);
    error = error ? error : budgets_sweep(budgets, count, inputs);
    for (struct budget *budget = budgets; budget < budgets + count; budget++) {
        if (!budget->problem && budget->range && !budget->has_range)
            doubt_range(budget, inputs);
        if (!budget->problem && !accepts_part)
            doubt_threads(budget);
        if (!budget->problem && budget->should_have_spans && !budget->has_spans)
            budget->problem =
                must_have(strdup("these calls have no device time; 'time' is the host's"));
    }
    return error;
}
