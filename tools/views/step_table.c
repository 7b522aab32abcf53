/* A step stands out among those of its own process. */
#include "tools/views/step_table.h"

/* An outlier exceeds the median by this many median absolute deviations, and by this share. */
#define OUTLIER_DEVIATIONS 5
#define OUTLIER_SHARE 4
#define FEWEST_STEPS 3

static uint64_t median_of(struct vector *values)
{
    must(pairs_sort_vector(values));
    return VECTOR_ITEMS(*values, struct pair)[(VECTOR_COUNT(*values, struct pair) - 1) / 2].key;
}

/* The longest duration that is no outlier. */
static uint64_t usual_limit_ns(const struct step *first, const struct step *end)
{
    struct vector values = {0};
    for (; first < end; first++)
        if (first->duration_ns != NOT_KNOWN)
            must(pairs_add(&values, first->duration_ns, 0));
    uint64_t limit_ns = UINT64_MAX;
    if (VECTOR_COUNT(values, struct pair) >= FEWEST_STEPS) {
        uint64_t median = median_of(&values);
        VECTOR_EACH (struct pair, value, values)
            value->key = GREATER(value->key, median) - LESSER(value->key, median);
        uint64_t deviation = median_of(&values);
        limit_ns = median + GREATER(OUTLIER_DEVIATIONS * deviation, median / OUTLIER_SHARE);
    }
    vector_free(&values);
    return limit_ns;
}

static struct cell cell_time(uint64_t ns)
{
    return cell_if(ns != NOT_KNOWN, ns);
}

#define USUAL_COLUMNS                                                                              \
    {"step", UNIT_ID}, {"start_ns", UNIT_NS}, {"duration_ns", UNIT_NS}, {"calls", UNIT_COUNT},     \
        {"bytes", UNIT_BYTES}, {"device_ns", UNIT_NS},                                             \
    {                                                                                              \
        "outlier", UNIT_ID                                                                         \
    }

static const struct column whole_columns[] = {USUAL_COLUMNS, {"trace", UNIT_TEXT}};
static const struct column split_columns[] = {USUAL_COLUMNS,
                                              {"input_gap_ns", UNIT_NS},
                                              {"forward_backward_ns", UNIT_NS},
                                              {"tail_ns", UNIT_NS},
                                              {"trace", UNIT_TEXT}};

static void add_row(struct table *table, const struct step *step, uint64_t limit_ns)
{
    struct cell trace = cell_text(step->process->trace->name);
    must(table_add(table, (struct cell[]){
                              cell_number(step->number),
                              cell_number(step->start_ns),
                              cell_time(step->duration_ns),
                              cell_number(step->effort.calls),
                              cell_number(step->effort.bytes),
                              cell_if(step->effort.spans, step->effort.device_ns),
                              cell_if(step->duration_ns != NOT_KNOWN, step->duration_ns > limit_ns),
                              table->columns == split_columns ? cell_time(step->gap_ns) : trace,
                              cell_time(step->forward_backward_ns),
                              cell_time(step->tail_ns),
                              trace,
                          }));
}

/* The steps at the edge where the trace's calls have no rows would show too few. */
void step_table_add(struct table *table, const struct step *first, const struct step *end)
{
    const struct trace *trace = first->process->trace;
    bool keeps_last = trace->process.keep == KEEP_LAST;
    for (bool is_cut = trace_dropped(trace); is_cut && first < end;)
        is_cut = !(keeps_last ? first++ : --end)->effort.calls;
    uint64_t limit_ns = usual_limit_ns(first, end);
    for (; first < end; first++)
        add_row(table, first, limit_ns);
}

void step_table_set_columns(struct table *table, struct step_names names, bool names_traces)
{
    bool is_split = names.names[STEP_FORWARD] || names.names[STEP_BACKWARD];
    table->columns = is_split ? split_columns : whole_columns;
    table->column_count =
        (is_split ? COUNT_OF(split_columns) : COUNT_OF(whole_columns)) - !names_traces;
}
