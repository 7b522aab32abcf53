/* Each step's time and work, and whether it stands out among those of its process. */
#include "dump/base/sort.h"
#include "tools/base/messages.h"
#include "tools/input/near_names.h"
#include "tools/stream/steps.h"
#include "tools/views/views.h"

/* An outlier exceeds the median by this many median absolute deviations, and by this share. */
#define OUTLIER_DEVIATIONS 5
#define OUTLIER_SHARE 4
#define FEWEST_STEPS 3

struct step_names view_step_names;

static void keep_step(void *steps, const struct step *step)
{
    must(vector_append(steps, step, sizeof(*step)));
}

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

struct listing {
    struct table *table;
    uint64_t origin_unix_ns;
    unsigned matched;
    bool has_steps;
};

static void add_row(const struct listing *listing, const struct step *step, uint64_t limit_ns)
{
    struct table *table = listing->table;
    uint64_t offset_ns = trace_offset_ns(step->trace, listing->origin_unix_ns);
    struct cell trace = cell_text(step->trace->name);
    must(table_add(table, (struct cell[]){
                              cell_number(step->number),
                              cell_number(offset_ns + step->start_ns),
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
static void add_rows(const struct listing *listing, const struct step *first,
                     const struct step *end)
{
    const struct trace *trace = first->trace;
    bool keeps_last = trace->process.keep == KEEP_LAST;
    for (bool is_cut = trace_dropped(trace); is_cut && first < end;)
        is_cut = !(keeps_last ? first++ : --end)->effort.calls;
    uint64_t limit_ns = usual_limit_ns(first, end);
    for (; first < end; first++)
        add_row(listing, first, limit_ns);
}

static int read_trace(void *context, const struct trace *trace, progress_function *progress)
{
    struct listing *listing = context;
    struct vector found = {0};
    struct steps steps;
    steps_open(&steps, trace, 1, view_step_names, keep_step, &found);
    struct scoped_rows rows;
    scoped_rows_open(&rows, trace, 1, progress);
    for (const struct scoped_row *each; (each = scoped_rows_next(&rows));)
        steps_note(&steps, each);
    steps_close(&steps);
    listing->matched |= steps.matched;
    listing->has_steps |= found.size > 0;
    const struct step *first = VECTOR_ITEMS(found, struct step);
    if (found.size)
        add_rows(listing, first, first + VECTOR_COUNT(found, struct step));
    vector_free(&found);
    return scoped_rows_close(&rows);
}

static void require_matches(const struct inputs *inputs, unsigned matched)
{
    static const char *const flags[STEP_NAME_COUNT] = {"step-mark", "fp-point", "bp-point"};
    for (unsigned i = 0; i < STEP_NAME_COUNT; i++) {
        const char *name = view_step_names.names[i];
        if (!name || matched & 1U << i)
            continue;
        OUT_STRING(hint, MESSAGE_SIZE);
        near_names_write(&hint, inputs, name);
        die("--%s '%s' matches no recorded range, operator, kernel or function%s", flags[i], name,
            out_string(&hint));
    }
}

static void explain_no_steps(const struct inputs *inputs)
{
    const char *mark = inputs->traces[0].process.step_mark;
    OUT_STRING(hint, MESSAGE_SIZE);
    if (*mark && !steps_were_recorded(inputs->traces, inputs->count)) {
        near_names_write(&hint, inputs, mark);
        say("no steps were recorded: the step mark '%s' began none%s", mark, out_string(&hint));
    } else {
        say("no steps were recorded; --step-mark NAME begins one at each start of a range, kernel "
            "or function");
    }
}

int view_by_step(const struct inputs *inputs, struct table *table)
{
    const char *const *names = view_step_names.names;
    bool is_split = names[STEP_FORWARD] || names[STEP_BACKWARD];
    *table = (struct table){.columns = is_split ? split_columns : whole_columns,
                            .column_count =
                                (is_split ? COUNT_OF(split_columns) : COUNT_OF(whole_columns)) -
                                (inputs->count == 1)};
    view_check_annotation_rows(inputs, "step");
    struct listing listing = {table, .origin_unix_ns =
                                         traces_origin_unix_ns(inputs->traces, inputs->count)};
    int error = inputs_read_each(inputs, read_trace, &listing);
    if (!error)
        require_matches(inputs, listing.matched);
    if (!error && !listing.has_steps)
        explain_no_steps(inputs);
    return error;
}
