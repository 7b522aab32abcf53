/* Each range's time, and the work that was launched inside it. */
#include <stdlib.h>

#include "dump/read/totals.h"
#include "tools/views/regions.h"
#include "tools/views/views.h"

/* What a thread's calls, and those made for it, have come to so far. */
struct thread_sums {
    struct effort effort;
    uint64_t work;
    uint32_t leader; /* of its last call, plus one; 0 if that was made for itself */
};

/* A thread's stay in a name, from the first range that opens to the last that closes. */
struct stay {
    struct region *region;
    uint64_t open;
    uint64_t pushed_until_ns;
    struct thread_sums before;
};

struct range_state {
    struct set regions;
    struct map stays;      /* by region and thread */
    struct vector threads; /* struct thread_sums */
    struct region_watch watch;
};

static void open_range(struct stay *stay, const struct annotation *range)
{
    struct region *region = stay->region;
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

ALWAYS_INLINE bool see_event(void *context, const struct scope_event *event)
{
    struct range_state *state = context;
    const struct annotation *range = &event->annotation;
    if (!annotation_is_range(range))
        return true;
    struct region *region = regions_find(&state->regions, annotation_name(range),
                                         trace_label(range->trace, range->detail));
    region_watch_event(&state->watch, region, event);
    const struct thread_sums *sums =
        VECTOR_AT(state->threads, struct thread_sums, event->thread->number);
    struct stay *stay =
        (struct stay *)map_get(&state->stays, (uintptr_t)region, event->thread->number);
    if (!stay) {
        stay = must_have(malloc(sizeof(*stay)));
        *stay = (struct stay){.region = region, .before = *sums};
        *map_add(&state->stays, (uintptr_t)region, event->thread->number) = (uintptr_t)stay;
        must(state->stays.error);
    }
    if (event->change == SCOPE_OPENS) {
        open_range(stay, range);
    } else if (!--stay->open) {
        /* Where its leader is in the same name, the calls count there. */
        if (!sums->leader || !map_get(&state->stays, (uintptr_t)region, sums->leader - 1)) {
            effort_add(&region->effort, effort_since(sums->effort, stay->before.effort));
            region->own_work += sums->work - stay->before.work;
        }
        map_remove(&state->stays, (uintptr_t)region, event->thread->number);
        free(stay);
    }
    return true;
}

ALWAYS_INLINE struct thread_sums *add_call(struct range_state *state, uint32_t thread,
                                           const struct operation *call)
{
    struct thread_sums *sums = VECTOR_AT(state->threads, struct thread_sums, thread);
    effort_add(&sums->effort, operation_effort(call));
    sums->work += operation_is_work(call);
    return sums;
}

ALWAYS_INLINE bool see_call(void *context, const struct operation *call)
{
    struct range_state *state = context;
    bool is_lent = call->lane != call->thread->number;
    add_call(state, call->thread->number, call)->leader = is_lent ? call->lane + 1 : 0;
    if (is_lent)
        add_call(state, call->lane, call);
    region_watch_call(&state->watch, call);
    return true;
}

static bool see(const struct task *task, const struct batch *batch)
{
    return batch_each(batch, task->state, see_call, see_event);
}

static void merge(const struct task *task, void *regions)
{
    struct range_state *state = task->state;
    regions_merge(regions, &state->regions);
    map_free(&state->stays);
    vector_free(&state->threads);
    region_watch_free(&state->watch);
}

const struct analyzer range_analyzer = {
    NEEDS_EFFORT | NEEDS_SCOPES, GROUP_NONE, sizeof(struct range_state),
    sizeof(struct set),          .see = see, .merge = merge,
    .release = regions_release};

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
                                  [REGION_UNCLOSED] = cell_number(total->calls - total->timed),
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

static int make_table(const struct view_request *request, struct table *table)
{
    static const struct column columns[REGION_CELLS] = {
        {"name", UNIT_TEXT}, {"domain", UNIT_TEXT}, REGION_COLUMNS};
    *table = (struct table){.columns = columns, .column_count = COUNT_OF(columns)};
    const struct inputs *inputs = request->analysis->inputs;
    if (!inputs_sum(inputs, trace_keeps_calls))
        return add_from_totals(inputs, table);
    struct set *regions = analysis_result(request->analysis, &range_analyzer);
    if (!request->is_for_page)
        regions_warn(regions, "range");
    regions_list(regions, table);
    return 0;
}

static bool is_of_interest(const struct view_request *request)
{
    return inputs_sum(request->analysis->inputs, trace_range_count);
}

static int check(const struct view_request *request)
{
    if (!is_of_interest(request))
        say("no ranges were recorded; a program names them with NVTX, ROCTx or acceltap.h");
    else if (!inputs_sum(request->analysis->inputs, trace_keeps_calls))
        say("level totals keeps the ranges' own times, but not the calls inside them");
    else
        return view_check_annotation_rows(request, "range");
    return 0;
}

const struct view view_range = {"range",    check,           &range_analyzer,
                                make_table, .page_order = 3, .is_of_interest = is_of_interest};
