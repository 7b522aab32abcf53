/* Measures the budgets that need single calls: those in a range, or on calls that nest. */
#include <stdlib.h>

#include "tools/analysis/scoped_rows.h"
#include "tools/command.h"
#include "tools/compare/budget.h"
#include "tools/progress.h"

/* Where one thread stands with one budget. */
struct standing {
    uint64_t open_ranges;
    struct outer_call outer; /* the last call that counted */
    bool outer_has_span;
};

struct meter {
    struct budget *budget;
    bool **selects;          /* by trace, then by function */
    struct vector standings; /* by thread */
};

static struct meter meter_make(struct budget *budget, const struct inputs *inputs)
{
    struct meter meter = {budget, .selects = must_have(calloc(inputs->count, sizeof(bool *)))};
    for (size_t i = 0; i < inputs->count; i++) {
        const struct trace *trace = &inputs->traces[i];
        meter.selects[i] = must_have(calloc(FUNCTION_LIMIT, sizeof(bool)));
        for (size_t id = 0; id < VECTOR_COUNT(trace->functions, struct trace_function); id++) {
            struct trace_function function = trace_function(trace, id);
            meter.selects[i][id] = budget_selects(budget, trace_text(trace, function.name),
                                                  (enum category)function.category);
        }
    }
    return meter;
}

static struct standing *standing_of(struct meter *meter, const struct scoped_thread *thread)
{
    while (UNLIKELY(VECTOR_COUNT(meter->standings, struct standing) <= thread->number))
        must(vector_append(&meter->standings, &(struct standing){0}, sizeof(struct standing)));
    return VECTOR_ITEMS(meter->standings, struct standing) + thread->number;
}

/* A call that has nothing to add leaves it to the calls inside it. */
static uint64_t amount_of(const struct budget *budget, const struct row *row)
{
    const struct call *call = &row->call;
    if (budget->metric == METRIC_HOST)
        return row->duration_ns;
    if (budget->metric == METRIC_CALLS)
        return 1;
    if (budget->metric == METRIC_ERRORS)
        return call_is(call, FLAG_FAILED);
    bool is_left_out = call_is(call, FLAG_FAILED | FLAG_UNFINISHED) ||
                       (budget->category >= 0 && call_is(call, FLAG_FREES));
    return is_left_out ? 0 : call_get(call, FIELD_BYTES, 0);
}

/* Work is timed in the lowest layer, so a call may have its time in one that is nested in it. */
static uint64_t device_time_of(struct budget *budget, struct standing *standing,
                               const struct timed_row *timed, bool is_selected)
{
    struct outer_call outer = standing->outer;
    bool is_inside = outer_call_holds(&outer, timed->row);
    if (is_selected && !is_inside) {
        standing->outer = outer;
        standing->outer_has_span = timed->has_span;
    }
    bool counts = is_inside
                      ? !standing->outer_has_span && (is_selected || budget->takes_inner_spans)
                      : is_selected;
    budget->has_spans |= counts && timed->has_span;
    return counts ? timed->span_ns : 0;
}

static void note_call(struct meter *meter, const struct scoped_row *each, size_t trace)
{
    struct budget *budget = meter->budget;
    const struct row *row = each->timed->row;
    bool is_selected = meter->selects[trace][row->call.function % FUNCTION_LIMIT];
    if (!is_selected && !budget->takes_inner_spans)
        return;
    struct standing *standing = standing_of(meter, each->thread);
    uint64_t amount = 0;
    if (budget->metric == METRIC_DEVICE)
        amount = device_time_of(budget, standing, each->timed, is_selected);
    else if ((amount = amount_of(budget, row)) && budget_counts_once(budget) &&
             outer_call_holds(&standing->outer, row))
        amount = 0;
    if (!budget->range || standing->open_ranges)
        budget->measured += LESSER(amount, UINT64_MAX - budget->measured);
}

static void note_range(struct meter *meter, const struct scoped_row *each)
{
    struct budget *budget = meter->budget;
    if (!budget->range || !glob_names(budget->range, annotation_name(each->annotation)))
        return;
    budget->has_range = true;
    standing_of(meter, each->thread)->open_ranges += each->event == SCOPED_OPEN ? 1 : -1;
}

static int sweep(const struct vector *meters, const struct inputs *inputs)
{
    struct scoped_rows rows;
    scoped_rows_open(&rows, inputs->traces, inputs->count, progress_show);
    for (const struct scoped_row *each; (each = scoped_rows_next(&rows));) {
        if (each->event == SCOPED_CALL)
            VECTOR_EACH (struct meter, meter, *meters)
                note_call(meter, each, (size_t)(each->timed->row->trace - inputs->traces));
        else if (each->scope && annotation_is_range(each->annotation))
            VECTOR_EACH (struct meter, meter, *meters)
                note_range(meter, each);
    }
    return scoped_rows_close(&rows);
}

int budgets_sweep(struct budget *budgets, size_t count, const struct inputs *inputs)
{
    struct vector meters = {0};
    for (struct budget *budget = budgets; budget < budgets + count; budget++)
        if (budget->needs_rows && !budget->problem)
            *(struct meter *)must_have(vector_grow(&meters, sizeof(struct meter))) =
                meter_make(budget, inputs);
    int error = meters.size ? sweep(&meters, inputs) : 0;
    VECTOR_EACH (struct meter, meter, meters) {
        for (size_t i = 0; i < inputs->count; i++)
            free(meter->selects[i]);
        free(meter->selects);
        vector_free(&meter->standings);
    }
    vector_free(&meters);
    return error;
}
