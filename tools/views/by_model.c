/* Each model's loads and executions, and the work that belongs to them. */
#include "tools/base/messages.h"
#include "tools/views/regions.h"
#include "tools/views/views.h"

static const char load[] = "load";
static const char execute[] = "execute";
static const char other[] = "other";

/* A thread's last call that a runtime tied to a model. Calls inside it are part of it. */
struct visit {
    struct outer_call call;
    const char *phase;
};

struct models {
    struct regions *regions;
    struct vector visits; /* by thread */
};

static const char *phase_of(const struct annotation *scope)
{
    return scope->kind == ANNOTATION_MODEL_LOAD ? load : execute;
}

static void add_time(struct region *region, uint64_t ns, bool is_unclosed)
{
    distribution_add(&region->times, ns);
    region->total_ns += ns;
    region->unclosed += is_unclosed;
}

static void add_scope(struct models *models, const struct annotation *scope)
{
    add_time(regions_find(models->regions, annotation_name(scope), phase_of(scope)),
             scope->end_ns - scope->start_ns, scope->is_unclosed);
}

static void add_call(struct models *models, const struct scoped_row *each)
{
    const struct row *row = each->timed->row;
    const struct call *call = &row->call;
    if (each->thread->model) {
        const struct annotation *scope = &each->thread->model->annotation;
        effort_add(&regions_find(models->regions, annotation_name(scope), phase_of(scope))->effort,
                   each->effort);
        return;
    }
    if (!call_has(call, FIELD_MODEL))
        return;
    size_t size = (each->thread->number + 1) * sizeof(struct visit);
    if (!models->visits.data || size > models->visits.size)
        must_have(vector_grow(&models->visits, size - models->visits.size));
    struct visit *visit = &VECTOR_ITEMS(models->visits, struct visit)[each->thread->number];
    bool is_inside = outer_call_holds(&visit->call, row);
    if (!is_inside)
        visit->phase = call_is(call, FLAG_LOADS)      ? load
                       : call_is(call, FLAG_EXECUTES) ? execute
                                                      : other;
    struct region *region = regions_find(
        models->regions, trace_string(row->trace, call_get(call, FIELD_MODEL, 0)), visit->phase);
    effort_add(&region->effort, each->effort);
    if (!is_inside && call_is(call, FLAG_UNFINISHED))
        region->unclosed++;
    else if (!is_inside)
        add_time(region, row->duration_ns, false);
}

static int read_trace(void *regions, const struct trace *trace, progress_function *progress)
{
    struct models models = {.regions = regions};
    struct scoped_rows rows;
    scoped_rows_open(&rows, trace, 1, progress);
    for (const struct scoped_row *each; (each = scoped_rows_next(&rows));) {
        if (each->event == SCOPED_CALL)
            add_call(&models, each);
        else if (each->event == SCOPED_OPEN && annotation_is_model(each->annotation))
            add_scope(&models, each->annotation);
    }
    vector_free(&models.visits);
    return scoped_rows_close(&rows);
}

int view_by_model(const struct inputs *inputs, struct table *table)
{
    static const struct column columns[REGION_CELLS] = {
        {"model", UNIT_TEXT}, {"phase", UNIT_TEXT}, REGION_COLUMNS};
    *table = (struct table){.columns = columns, .column_count = COUNT_OF(columns)};
    view_check_annotation_rows(inputs, "model");
    struct regions regions = {0};
    int error = inputs_read_each(inputs, read_trace, &regions);
    regions_finish(&regions, table);
    if (!error && !table->cells.size)
        say("no models were recorded: no graphs, no Ascend models, and none from acceltap.h");
    return error;
}
