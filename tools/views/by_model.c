/* Each model's loads and executions, and the work that belongs to them. */
#include "tools/views/regions.h"
#include "tools/views/views.h"

enum phase { PHASE_EXECUTE, PHASE_LOAD, PHASE_OTHER };

/* A thread's last call that a runtime tied to a model. Calls inside it are part of it. */
struct model_call {
    uint32_t level; /* plus one, or 0 once it is over */
    enum phase phase;
};

struct model_state {
    struct set regions;
    struct map known;    /* by process, and model and phase */
    struct vector calls; /* by thread */
    struct region_watch watch;
};

ALWAYS_INLINE struct region *region_of(struct model_state *state, const struct host_thread *thread,
                                       uint64_t model, enum phase phase)
{
    static const char *const words[] = {"execute", "load", "other"};
    uint64_t *known =
        map_at(&state->known, (uintptr_t)thread->process, LESSER(model, STRING_LIMIT) << 2 | phase);
    if (UNLIKELY(!*known))
        *known = (uintptr_t)regions_find(&state->regions,
                                         trace_string(thread->process->trace, model), words[phase]);
    return (struct region *)*known;
}

static void add_time(struct region *region, uint64_t ns, bool is_unclosed)
{
    distribution_add(&region->times, ns);
    region->total_ns += ns;
    region->unclosed += is_unclosed;
}

ALWAYS_INLINE bool see_event(void *context, const struct scope_event *event)
{
    struct model_state *state = context;
    const struct annotation *scope = &event->annotation;
    if (!annotation_is_model(scope))
        return true;
    struct region *region =
        region_of(state, event->thread, scope->model, scope->kind == ANNOTATION_MODEL_LOAD);
    region_watch_event(&state->watch, region, event);
    if (event->change == SCOPE_OPENS)
        add_time(region, scope->end_ns - scope->start_ns, scope->is_unclosed);
    return true;
}

static void add_tied_call(struct model_state *state, const struct operation *call,
                          struct model_call *outer)
{
    bool is_inside = outer->level;
    if (!is_inside)
        *outer = (struct model_call){call->level + 1U, call->flags & FLAG_LOADS      ? PHASE_LOAD
                                                       : call->flags & FLAG_EXECUTES ? PHASE_EXECUTE
                                                                                     : PHASE_OTHER};
    struct region *region = region_of(state, call->thread, call->model / 2 - 1, outer->phase);
    effort_add(&region->effort, operation_effort(call));
    if (!is_inside && call->flags & FLAG_UNFINISHED)
        region->unclosed++;
    else if (!is_inside)
        add_time(region, call->duration_ns, false);
}

ALWAYS_INLINE bool see_call(void *context, const struct operation *call)
{
    struct model_state *state = context;
    if (call->model && !(call->marks & MARK_TIED_TO_MODEL)) {
        struct region *region =
            region_of(state, call->thread, call->model / 2 - 1, call->model % 2);
        effort_add(&region->effort, operation_effort(call));
        /* The watch sees only what no model has: an inner model's work is not elsewhere. */
        region->own_work += operation_is_work(call);
        region->all_work += operation_is_work(call);
        return true;
    }
    region_watch_call(&state->watch, call);
    struct model_call *outer = VECTOR_AT(state->calls, struct model_call, call->thread->number);
    outer->level = call->level < outer->level ? 0 : outer->level;
    if (call->model)
        add_tied_call(state, call, outer);
    return true;
}

static bool see(const struct task *task, const struct batch *batch)
{
    return batch_each(batch, task->state, see_call, see_event);
}

static void merge(const struct task *task, void *regions)
{
    struct model_state *state = task->state;
    must(state->known.error);
    regions_merge(regions, &state->regions);
    map_free(&state->known);
    vector_free(&state->calls);
    region_watch_free(&state->watch);
}

static const struct analyzer analyzer = {
    NEEDS_EFFORT | NEEDS_SCOPES, GROUP_NONE, sizeof(struct model_state),
    sizeof(struct set),          .see = see, .merge = merge,
    .release = regions_release};

static int make_table(const struct view_request *request, struct table *table)
{
    static const struct column columns[REGION_CELLS] = {
        {"model", UNIT_TEXT}, {"phase", UNIT_TEXT}, REGION_COLUMNS};
    *table = (struct table){.columns = columns, .column_count = COUNT_OF(columns)};
    struct set *regions = analysis_result(request->analysis, &analyzer);
    if (!request->is_for_page)
        regions_warn(regions, "model");
    regions_list(regions, table);
    if (!table->cells.size && !request->is_for_page)
        say("no models were recorded: no graphs, no Ascend models, and none from acceltap.h");
    return 0;
}

static int check(const struct view_request *request)
{
    return view_check_annotation_rows(request, "model");
}

const struct view view_model = {"model", check, &analyzer, make_table, .page_order = 2};
