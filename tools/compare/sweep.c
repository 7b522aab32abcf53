/* Measures the budgets that need single calls: those in a range, or on calls that nest. */
#include "tools/base/messages.h"
#include "tools/compare/budget.h"
#include "tools/stream/scoped_rows.h"

/* Where one thread stands with one budget. */
struct standing {
    uint64_t open_ranges;
    struct outer_call outer; /* the last call that counted */
    bool outer_has_span;
};

struct meter {
    struct budget *budget;
    bool selects[FUNCTION_LIMIT]; /* of the present trace, as are these */
    struct vector standings;      /* by thread */
};

static void meter_reset(struct meter *meter, const struct trace *trace)
{
    meter->standings.size = 0;
    memset(meter->selects, 0, sizeof(meter->selects));
    for (size_t id = 0; id < VECTOR_COUNT(trace->functions, struct trace_function); id++) {
        struct trace_function function = trace_function(trace, id);
        meter->selects[id] = budget_selects(meter->budget, trace_text(trace, function.name),
                                            (enum category)function.category);
    }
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

static void note_call(struct meter *meter, const struct scoped_row *each)
{
    struct budget *budget = meter->budget;
    const struct row *row = each->timed->row;
    bool is_selected = meter->selects[row->call.function % FUNCTION_LIMIT];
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

static int sweep(void *context, const struct trace *trace, progress_function *progress)
{
    const struct vector *meters = context;
    VECTOR_EACH (struct meter, meter, *meters)
        meter_reset(meter, trace);
    struct scoped_rows rows;
    scoped_rows_open(&rows, trace, 1, progress);
    for (const struct scoped_row *each; (each = scoped_rows_next(&rows));) {
        if (each->event == SCOPED_CALL)
            VECTOR_EACH (struct meter, meter, *meters)
                note_call(meter, each);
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
            must(vector_append(&meters, &(struct meter){.budget = budget}, sizeof(struct meter)));
    int error = meters.size ? inputs_read_each(inputs, sweep, &meters) : 0;
    VECTOR_EACH (struct meter, meter, meters)
        vector_free(&meter->standings);
    vector_free(&meters);
    return error;
}
