/* The calls and device time inside each operator: PyTorch's by native frames, others by name. */
#include <stdlib.h>

#include "tools/stream/replays.h"
#include "tools/symbols/sources.h"
#include "tools/views/views.h"

struct operator_sums {
    const char *name;
    uint64_t calls;
    uint64_t host_ns;
    uint64_t spans;
    uint64_t device_ns;
    uint64_t self_device_ns;
    uint64_t runs; /* of one that the program has named */
    uint64_t total_ns;
    const struct operation *last; /* an operator inside itself counts a call once */
    uint64_t last_id;
};

/* Innermost first. */
struct operator_list {
    bool is_made;
    size_t count;
    struct operator_sums **items;
};

struct open_operator {
    struct operator_sums *sums;
    uint64_t end_ns;
};

struct open_operators {
    size_t count;
    struct open_operator *items;
};

struct operator_state {
    struct set operators;
    struct set lists;      /* by process and stack */
    struct vector sources; /* by process */
    struct vector open;    /* struct open_operators, by thread */
    struct replays replays;
};

static struct operator_sums *sums_named(struct set *operators, const char *name)
{
    name = text_keep(name);
    return set_at(operators, &name, sizeof(name), sizeof(struct operator_sums));
}

/* From "at::_ops::mm::call" and "torch::autograd::generated::MmBackward0::apply". */
static bool name_operator(struct out *name, const char *function)
{
    static const struct {
        const char *prefix, *suffix, *shown;
    } forms[] = {
        {"at::_ops::", "::call", "aten::"},
        {"at::_ops::", "::redispatch", "aten::"},
        {"torch::autograd::generated::", "::apply", ""},
        {"torch::autograd::", "::apply", ""},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (strncmp(function, forms[i].prefix, strlen(forms[i].prefix)) != 0)
            continue;
        const char *middle = function + strlen(forms[i].prefix);
        size_t length = strcspn(middle, ":<");
        if (strcmp(middle + length, forms[i].suffix) != 0)
            continue;
        out_text(name, forms[i].shown);
        out_bytes(name, middle, length);
        return true;
    }
    return false;
}

/* An operator inside itself is listed once. */
static COLD void make_list(struct operator_state *state, const struct traced_process *process,
                           uint64_t stack, struct operator_list *list)
{
    struct sources *sources = VECTOR_AT(state->sources, struct sources, process->number);
    sources->trace = process->trace;
    const struct vector *frames = sources_of_stack(sources, stack);
    VECTOR_EACH (const struct source, source, *frames) {
        OUT_STRING(name, NAME_MAX_LENGTH);
        if (!name_operator(&name, source->function))
            continue;
        struct operator_sums *sums = sums_named(&state->operators, out_string(&name));
        size_t place = 0;
        while (place < list->count && list->items[place] != sums)
            place++;
        if (place == list->count)
            *(struct operator_sums **)array_grow(&list->items, &list->count, sizeof(void *)) = sums;
    }
    list->is_made = true;
}

ALWAYS_INLINE const struct operator_list *
list_of(struct operator_state *state, const struct traced_process *process, uint64_t stack)
{
    struct operator_list *list =
        set_numbered(&state->lists, (uintptr_t)process, stack, sizeof(*list));
    if (UNLIKELY(!list->is_made))
        make_list(state, process, stack, list);
    return list;
}

/* Device time that is still to be given to operators. */
struct unclaimed {
    uint64_t spans;
    uint64_t device_ns;
    uint64_t self_device_ns; /* the innermost takes it all */
};

ALWAYS_INLINE void add_device_time(struct operator_sums *sums, struct unclaimed *time)
{
    sums->spans += time->spans;
    sums->device_ns += time->device_ns;
    sums->self_device_ns += time->self_device_ns;
    time->self_device_ns = 0;
}

ALWAYS_INLINE bool has_seen(const struct operator_sums *sums, const struct operation *call)
{
    return sums->last == call && sums->last_id == call->id;
}

ALWAYS_INLINE void add_call(struct operator_sums *sums, const struct operation *call,
                            struct unclaimed *time)
{
    if (has_seen(sums, call))
        return;
    sums->last = call;
    sums->last_id = call->id;
    bool counts = call->id && !call->level && call->function->category != CATEGORY_OTHER;
    sums->calls += counts;
    sums->host_ns += counts ? call->duration_ns : 0;
    add_device_time(sums, time);
}

/* The time of the graph's nodes that an operator has added. */
static uint64_t claimed_by_items(struct operator_state *state, const struct operation *call)
{
    uint64_t ns = 0;
    for (const struct device_span *span = call->spans; span < call->spans + call->span_count;
         span++)
        if (span->item && list_of(state, call->thread->process, span->item->stack)->count)
            ns += span->duration_ns;
    return ns;
}

/* An operator around the graph's launch has had all its time already. */
static void add_items(struct operator_state *state, const struct operation *call)
{
    for (const struct device_span *span = call->spans; span < call->spans + call->span_count;
         span++) {
        if (!span->item)
            continue;
        const struct operator_list *list = list_of(state, call->thread->process, span->item->stack);
        for (size_t i = 0; i < list->count; i++) {
            bool is_new = !has_seen(list->items[i], call);
            add_device_time(list->items[i], &(struct unclaimed){is_new, is_new * span->duration_ns,
                                                                i ? 0 : span->duration_ns});
        }
    }
}

static void count_replayed(void *state, const struct replayed *replayed)
{
    const struct operator_list *list = list_of(state, replayed->process, replayed->item->stack);
    for (size_t i = 0; i < list->count; i++)
        list->items[i]->calls += replayed->runs;
}

static struct open_operators *open_at(struct operator_state *state, uint32_t thread, uint64_t ns)
{
    struct open_operators *open = VECTOR_AT(state->open, struct open_operators, thread);
    while (open->count && open->items[open->count - 1].end_ns <= ns)
        open->count--;
    return open;
}

ALWAYS_INLINE bool see_call(void *context, const struct operation *call)
{
    struct operator_state *state = context;
    struct unclaimed time = {call->span_count, call->device_ns, call->device_ns};
    replays_see(&state->replays, call);
    uint64_t claimed_ns = call->span_count ? claimed_by_items(state, call) : 0;
    time.self_device_ns -= claimed_ns;
    if (call->stack) {
        const struct operator_list *list = list_of(state, call->thread->process, call->stack);
        for (size_t i = 0; i < list->count; i++)
            add_call(list->items[i], call, &time);
    }
    if (state->open.size) {
        const struct open_operators *open = open_at(state, call->thread->number, call->start_ns);
        open = open->count ? open : open_at(state, call->lane, call->start_ns);
        for (size_t i = open->count; i--;)
            add_call(open->items[i].sums, call, &time);
    }
    if (claimed_ns)
        add_items(state, call);
    return true;
}

static bool see_event(void *context, const struct scope_event *event)
{
    struct operator_state *state = context;
    const struct annotation *annotation = &event->annotation;
    if (annotation->kind != ANNOTATION_OPERATOR)
        return true;
    struct operator_sums *sums = sums_named(&state->operators, annotation_name(annotation));
    sums->runs++;
    sums->total_ns += annotation->end_ns - annotation->start_ns;
    struct open_operators *open = open_at(state, event->thread->number, annotation->start_ns);
    open->items = must_have(reallocarray(open->items, open->count + 1, sizeof(*open->items)));
    open->items[open->count++] =
        (struct open_operator){sums, annotation->end_ns + annotation->is_unclosed};
    return true;
}

static bool see(const struct task *task, const struct batch *batch)
{
    return batch_each(batch, task->state, see_call, see_event);
}

static void merge(const struct task *task, void *operators)
{
    struct operator_state *state = task->state;
    replays_finish(&state->replays, task->part, count_replayed, state);
    SET_EACH (const struct operator_sums, own, state->operators) {
        struct operator_sums *sums = sums_named(operators, own->name);
        sums->calls += own->calls;
        sums->host_ns += own->host_ns;
        sums->spans += own->spans;
        sums->device_ns += own->device_ns;
        sums->self_device_ns += own->self_device_ns;
        sums->runs += own->runs;
        sums->total_ns += own->total_ns;
    }
    SET_EACH (struct operator_list, list, state->lists)
        free(list->items);
    VECTOR_EACH (struct sources, sources, state->sources)
        sources_free(sources);
    VECTOR_EACH (struct open_operators, open, state->open)
        free(open->items);
    vector_free(&state->open);
    vector_free(&state->sources);
    set_free(&state->lists);
    set_free(&state->operators);
}

static void release(void *operators)
{
    set_free(operators);
}

static const struct analyzer analyzer = {
    NEEDS_EFFORT | NEEDS_SCOPES, GROUP_NONE, sizeof(struct operator_state),
    sizeof(struct set),          .see = see, .merge = merge,
    .release = release};

static uint64_t may_have_operators(const struct trace *trace)
{
    return trace->process.level == LEVEL_STACKS || annotations_count(trace).operators;
}

static bool is_of_interest(const struct view_request *request)
{
    return inputs_sum(request->analysis->inputs, may_have_operators);
}

static int check(const struct view_request *request)
{
    if (is_of_interest(request))
        return view_check_annotation_rows(request, "operator");
    out_format(request->why,
               "cannot report %s by operator: the program names none, and PyTorch's are read from "
               "native stacks; record it with 'acceltap run --level stacks'",
               request->analysis->inputs->traces[0].folder.path);
    return -EINVAL;
}

static int make_table(const struct view_request *request, struct table *table)
{
    static const struct column columns[] = {
        {"name", UNIT_TEXT},    {"calls", UNIT_COUNT},       {"host_ns", UNIT_NS},
        {"device_ns", UNIT_NS}, {"self_device_ns", UNIT_NS}, {"runs", UNIT_COUNT},
        {"total_ns", UNIT_NS},
    };
    *table = (struct table){.columns = columns, .column_count = COUNT_OF(columns)};
    struct set *operators = analysis_result(request->analysis, &analyzer);
    set_sort_largest_first(operators, offsetof(struct operator_sums, total_ns));
    set_sort_largest_first(operators, offsetof(struct operator_sums, host_ns));
    set_sort_largest_first(operators, offsetof(struct operator_sums, device_ns));
    SET_EACH (const struct operator_sums, sums, *operators) {
        struct cell cells[COUNT_OF(columns)] = {
            cell_text(sums->name),
            cell_number(sums->calls),
            cell_number(sums->host_ns),
            cell_if(sums->spans, sums->device_ns),
            cell_if(sums->spans, sums->self_device_ns),
            cell_if(sums->runs, sums->runs),
            cell_if(sums->runs, sums->total_ns),
        };
        if (sums->calls || sums->spans || sums->runs)
            must(table_add(table, cells));
    }
    table->footnote = table->cells.size ? "An operator's figures include those inside it."
                                        : "No call was made inside an operator.";
    return 0;
}

const struct view view_operator = {"operator", check,           &analyzer,
                                   make_table, .page_order = 6, .is_of_interest = is_of_interest};
