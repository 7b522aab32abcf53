/* Each range's time, and the work that was launched inside it. */
#include <stdlib.h>

#include "dump/read/totals.h"
#include "tools/base/messages.h"
#include "tools/views/regions.h"
#include "tools/views/views.h"

/* A thread's stay in a name, from the first range that opens to the last that closes. */
struct stay {
    struct region *region;
    uint64_t open;
    uint64_t pushed_until_ns;
    struct effort before;
};

struct ranges {
    struct regions regions;
    struct map stays; /* by thread and region */
};

static void open_range(struct ranges *ranges, struct scope *scope)
{
    const struct annotation *range = &scope->annotation;
    struct region *region = regions_find(&ranges->regions, annotation_name(range),
                                         trace_label(range->trace, range->detail));
    uint64_t *known = map_at(&ranges->stays, (uintptr_t)region, scope->thread->number);
    must(ranges->stays.error);
    if (!*known) {
        struct stay *stay = must_have(malloc(sizeof(*stay)));
        *stay = (struct stay){.region = region, .before = scope->thread->effort};
        *known = (uintptr_t)stay;
    }
    struct stay *stay = scope->note = (struct stay *)*known;
    stay->open++;
    distribution_add(&region->times, range->end_ns - range->start_ns);
    region->unclosed += range->is_unclosed;
    /* Recursion takes no more time, but two requests in flight do. */
    if (range->kind == ANNOTATION_BEGUN) {
        region->total_ns += range->end_ns - range->start_ns;
    } else if (range->end_ns > stay->pushed_until_ns) {
        region->total_ns += range->end_ns - GREATER(range->start_ns, stay->pushed_until_ns);
        stay->pushed_until_ns = range->end_ns;
    }
}

static void close_range(struct ranges *ranges, const struct scope *scope)
{
    struct stay *stay = scope->note;
    if (--stay->open)
        return;
    effort_add(&stay->region->effort, effort_since(scope->thread->effort, stay->before));
    map_remove(&ranges->stays, (uintptr_t)stay->region, scope->thread->number);
    free(stay);
}

static int read_trace(void *ranges, const struct trace *trace, progress_function *progress)
{
    struct scoped_rows rows;
    scoped_rows_open(&rows, trace, 1, progress);
    for (const struct scoped_row *each; (each = scoped_rows_next(&rows));) {
        if (!each->scope || !annotation_is_range(each->annotation))
            continue;
        if (each->event == SCOPED_OPEN)
            open_range(ranges, each->scope);
        else
            close_range(ranges, each->scope);
    }
    return scoped_rows_close(&rows);
}

static int add_from_rows(const struct inputs *inputs, struct table *table)
{
    struct ranges ranges = {0};
    int error = inputs_read_each(inputs, read_trace, &ranges);
    map_free(&ranges.stays);
    regions_finish(&ranges.regions, table);
    return error;
}

/* A stand-in whose calls are the trace's annotations. Only ranges get an api. */
static struct trace with_ranges_as_calls(const struct trace *trace)
{
    struct trace made = *trace;
    made.totals = trace->annotation_totals;
    made.functions = (struct vector){0};
    for (uint32_t kind = 0; kind < FUNCTION_LIMIT; kind++) {
        uint32_t label = kind - ANNOTATION_SHORT;
        struct trace_function function = {0};
        if (kind >= ANNOTATION_SHORT && label < VECTOR_COUNT(trace->labels, uint32_t))
            function.name = function.api = VECTOR_ITEMS(trace->labels, uint32_t)[label];
        must(vector_append(&made.functions, &function, sizeof(function)));
    }
    return made;
}

/* Only the ranges that are recorded as their label have totals of their own. */
static int add_from_totals(const struct inputs *inputs, struct table *table)
{
    struct trace *made = must_have(calloc(inputs->count, sizeof(*made)));
    uint64_t others = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        made[i] = with_ranges_as_calls(&inputs->traces[i]);
        others += annotations_count(&inputs->traces[i]).ranges;
    }
    struct totals totals;
    int error = totals_merge(&totals, made, inputs->count);
    VECTOR_EACH (struct total, total, totals.items) {
        if (error || !*total->api)
            continue;
        others -= total->calls;
        must(table_add(table, (struct cell[REGION_CELLS]){
                                  [REGION_NAME] = cell_text(total->name),
                                  [REGION_COUNT] = cell_number(total->calls),
                                  cell_if(total->timed, total->total_ns),
                                  cell_if(total->timed, total->total_ns / GREATER(total->timed, 1)),
                                  cell_if(total->timed, total->min_ns),
                                  total_percentile(total, 50),
                                  total_percentile(total, 90),
                                  total_percentile(total, 99),
                                  cell_if(total->timed, total->max_ns),
                                  [REGION_CELLS - 1] = cell_number(total->calls - total->timed),
                              }));
    }
    if (others)
        must(table_add(table, (struct cell[REGION_CELLS]){
                                  [REGION_NAME] = cell_text("(other ranges)"),
                                  [REGION_COUNT] = cell_number(others),
                              }));
    totals_free(&totals);
    for (size_t i = 0; i < inputs->count; i++)
        vector_free(&made[i].functions);
    free(made);
    return error;
}

int view_by_range(const struct inputs *inputs, struct table *table)
{
    static const struct column columns[REGION_CELLS] = {
        {"name", UNIT_TEXT}, {"domain", UNIT_TEXT}, REGION_COLUMNS};
    *table = (struct table){.columns = columns, .column_count = COUNT_OF(columns)};
    bool has_rows = false;
    bool has_ranges = false;
    for (size_t i = 0; i < inputs->count; i++) {
        has_rows |= inputs->traces[i].process.level >= LEVEL_CALLS;
        has_ranges |= annotations_count(&inputs->traces[i]).ranges > 0;
    }
    if (!has_ranges) {
        say("no ranges were recorded; a program names them with NVTX, ROCTx or acceltap.h");
        return 0;
    }
    if (!has_rows) {
        say("level totals keeps the ranges' own times, but not the calls inside them");
        return add_from_totals(inputs, table);
    }
    view_check_annotation_rows(inputs, "range");
    return add_from_rows(inputs, table);
}
