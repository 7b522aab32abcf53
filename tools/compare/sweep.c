/* Measures the budgets that need single calls: those in a range, or on calls that nest. */
#include <stdlib.h>

#include "preload/options/glob.h"
#include "tools/compare/budget.h"
#include "tools/stream/analysis.h"

/* Where one thread stands with one budget. */
struct standing {
    uint64_t open_ranges;
    uint32_t outer_level; /* plus one: of the last call that counted, until it is over */
    bool outer_has_span;
};

/* One budget, in one process. */
struct meter {
    struct budget budget; /* a copy */
    struct budget *original;
    bool selects[FUNCTION_LIMIT];
    struct vector standings; /* by thread */
    uint64_t open_ranges;    /* of all threads */
};

static void start(const struct task *task)
{
    const struct traced_process *process = task->part->processes;
    VECTOR_EACH (struct meter, wanted, *(const struct vector *)task->options) {
        struct meter *meter = VECTOR_ADD(*(struct vector *)task->state, struct meter);
        *meter = *wanted;
        for (size_t id = 0; id < process->function_count; id++)
            meter->selects[id] =
                budget_selects(&meter->budget, process->functions[id].name,
                               process->functions[id].symbol, process->functions[id].category);
    }
}

/* A call that has nothing to add leaves it to the calls inside it. */
static uint64_t amount_of(const struct budget *budget, const struct operation *call)
{
    if (budget->metric == METRIC_HOST)
        return call->duration_ns;
    if (budget->metric == METRIC_CALLS)
        return 1;
    if (budget->metric == METRIC_ERRORS)
        return call->flags & FLAG_FAILED;
    return call->flags & (FLAG_FAILED | FLAG_UNFINISHED | (budget->category >= 0 ? FLAG_FREES : 0))
               ? 0
               : call->bytes;
}

/* Work is timed in the lowest layer, so a call may have its time in one that is nested in it. */
static uint64_t device_time_of(struct budget *budget, struct standing *standing,
                               const struct operation *call, bool is_selected)
{
    bool is_inside = standing->outer_level;
    if (is_selected && !is_inside) {
        standing->outer_level = call->level + 1U;
        standing->outer_has_span = call->span_count;
    }
    bool counts = is_inside
                      ? !standing->outer_has_span && (is_selected || budget->takes_inner_spans)
                      : is_selected;
    budget->has_spans |= counts && call->span_count;
    return counts ? call->device_ns : 0;
}

static void add_amount(uint64_t *sum, uint64_t amount)
{
    *sum += LESSER(amount, UINT64_MAX - *sum);
}

ALWAYS_INLINE bool see_call(void *state, const struct operation *call)
{
    struct meter *meter = state;
    struct budget *budget = &meter->budget;
    bool is_inside =
        !budget->range || VECTOR_AT(meter->standings, struct standing, call->lane)->open_ranges;
    struct standing *standing = VECTOR_AT(meter->standings, struct standing, call->thread->number);
    is_inside |= standing->open_ranges > 0;
    if (meter->open_ranges)
        *(is_inside ? &budget->work : &budget->work_elsewhere) += operation_is_work(call);
    standing->outer_level = call->level < standing->outer_level ? 0 : standing->outer_level;
    bool is_selected = meter->selects[call->function->id];
    if (!is_selected && !budget->takes_inner_spans)
        return true;
    uint64_t amount = 0;
    if (budget->metric == METRIC_DEVICE) {
        amount = device_time_of(budget, standing, call, is_selected);
    } else if (!standing->outer_level) {
        amount = amount_of(budget, call);
        standing->outer_level = amount && budget_counts_once(budget) ? call->level + 1U : 0;
    }
    if (is_inside || meter->open_ranges)
        add_amount(is_inside ? &budget->measured : &budget->elsewhere, amount);
    return true;
}

ALWAYS_INLINE bool see_event(void *state, const struct scope_event *event)
{
    struct meter *meter = state;
    if (meter->budget.range && annotation_is_range(&event->annotation) &&
        glob_names(meter->budget.range, annotation_name(&event->annotation))) {
        meter->budget.has_range = true;
        uint64_t change = event->change == SCOPE_OPENS ? 1 : UINT64_MAX;
        VECTOR_AT(meter->standings, struct standing, event->thread->number)->open_ranges += change;
        meter->open_ranges += change;
    }
    return true;
}

static bool see(const struct task *task, const struct batch *batch)
{
    VECTOR_EACH (struct meter, meter, *(struct vector *)task->state)
        batch_each(batch, meter, see_call, see_event);
    return true;
}

static void merge(const struct task *task, void *unused)
{
    VECTOR_EACH (struct meter, meter, *(struct vector *)task->state) {
        struct budget *budget = meter->original;
        add_amount(&budget->measured, meter->budget.measured);
        add_amount(&budget->elsewhere, meter->budget.elsewhere);
        budget->work += meter->budget.work;
        budget->work_elsewhere += meter->budget.work_elsewhere;
        budget->has_spans |= meter->budget.has_spans;
        budget->has_range |= meter->budget.has_range;
        vector_free(&meter->standings);
    }
    vector_free(task->state);
}

/* It runs alone, so a part is one process. */
static const struct analyzer analyzer = {NEEDS_EFFORT | NEEDS_SCOPES,
                                         GROUP_NONE,
                                         sizeof(struct vector),
                                         .start = start,
                                         .see = see,
                                         .merge = merge};

int budgets_sweep(struct budget *budgets, size_t count, const struct inputs *inputs)
{
    struct vector meters = {0};
    for (struct budget *budget = budgets; budget < budgets + count; budget++)
        if (budget->needs_rows && !budget->problem)
            *VECTOR_ADD(meters, struct meter) = (struct meter){*budget, .original = budget};
    int error = meters.size ? analysis_run_alone(inputs, &analyzer, &meters, false) : 0;
    vector_free(&meters);
    return error;
}
