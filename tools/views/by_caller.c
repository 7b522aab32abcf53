/* Each function's calls by the line of the user's own code that led to them. */
#include "tools/base/units.h"
#include "tools/stream/replays.h"
#include "tools/symbols/sources.h"
#include "tools/views/views.h"

/* A line is one place, however many functions a template makes of it. Texts are from text_keep().
 */
struct source_line {
    const char *file;
    uint64_t line;
    const char *lineless_function;
};

struct caller {
    const char *function;
    struct source_line site;
    struct source source;
    uint64_t calls;
    uint64_t returned;
    uint64_t total_ns;
    uint64_t sized;
    uint64_t bytes;
    uint64_t spans;
    uint64_t device_ns;
    uint64_t weight_ns; /* for the order: replayed work has no time on the host */
};

struct caller_state {
    struct set callers;
    struct map known; /* by function and stack, or by item */
    struct map
        outer; /* by thread and level: the caller of the latest call that has others inside it */
    struct vector sources; /* by process */
    struct replays replays;
};

static struct caller *caller_in(struct set *callers, const struct caller *wanted)
{
    struct caller *caller =
        set_at(callers, wanted, offsetof(struct caller, source), sizeof(*wanted));
    if (!caller->source.function)
        caller->source = wanted->source;
    return caller;
}

static COLD struct caller *add_caller(struct caller_state *state,
                                      const struct traced_process *process, const char *function,
                                      uint64_t stack)
{
    struct sources *sources = VECTOR_AT(state->sources, struct sources, process->number);
    sources->trace = process->trace;
    struct caller wanted = {.function = function, .source = sources_caller(sources, stack)};
    const struct source *source = &wanted.source;
    wanted.site =
        (struct source_line){source->file, source->line, source->line ? NULL : source->function};
    return caller_in(&state->callers, &wanted);
}

static struct caller *caller_of_item(struct caller_state *state,
                                     const struct traced_process *process,
                                     const struct work_item *item)
{
    uint64_t *known = map_at(&state->known, (uintptr_t)item, 0);
    if (UNLIKELY(!*known))
        *known = (uintptr_t)add_caller(state, process, replayed_function(process->trace, item),
                                       item->stack);
    return (struct caller *)*known;
}

static void count_replayed(void *state, const struct replayed *replayed)
{
    struct caller *caller = caller_of_item(state, replayed->process, replayed->item);
    uint64_t bytes_plus_one = replayed->item->bytes_plus_one;
    caller->calls += replayed->runs;
    caller->sized += bytes_plus_one ? replayed->runs : 0;
    caller->bytes += bytes_plus_one ? replayed->runs * (bytes_plus_one - 1) : 0;
}

/* The time of a graph's node belongs to the line that added it. */
ALWAYS_INLINE void count_spans(struct caller_state *state, const struct operation *call,
                               struct caller *caller)
{
    for (uint32_t i = 0; i < call->span_count; i++) {
        const struct device_span *span = &call->spans[i];
        struct caller *owner =
            span->item ? caller_of_item(state, call->thread->process, span->item) : caller;
        owner->spans++;
        owner->device_ns += span->duration_ns;
        owner->weight_ns += span->item ? span->duration_ns : 0;
    }
}

/*
 * What a runtime calls for the same line is part of the call that the line made. A call from
 * another line, as in a callback, takes its time out of the call around it.
 */
ALWAYS_INLINE void count_call(struct caller_state *state, const struct operation *call)
{
    uint64_t *known = map_at(&state->known, (uintptr_t)call->function, call->stack);
    if (UNLIKELY(!*known))
        *known = (uintptr_t)add_caller(state, call->thread->process,
                                       text_keep(call->function->name), call->stack);
    struct caller *caller = (struct caller *)*known;
    struct caller *around =
        call->level && !(call->flags & FLAG_ABANDONED)
            ? (struct caller *)map_get(&state->outer, (uintptr_t)call->thread, call->level - 1U)
            : NULL;
    if (around && memcmp(&around->site, &caller->site, sizeof(caller->site)) == 0) {
        caller = around;
    } else {
        if (around)
            around->total_ns -= LESSER(call->duration_ns, around->total_ns);
        bool is_sized =
            (call->marks & MARK_HAS_BYTES) && !(call->flags & (FLAG_FAILED | FLAG_UNFINISHED));
        caller->calls++;
        caller->returned += !(call->flags & FLAG_UNFINISHED);
        caller->total_ns += call->duration_ns;
        caller->sized += is_sized;
        caller->bytes += is_sized * call->bytes;
    }
    count_spans(state, call, caller);
    replays_see(&state->replays, call);
    if (call->marks & MARK_HAS_INNER || UNLIKELY(call->flags & FLAG_UNFINISHED))
        *map_at(&state->outer, (uintptr_t)call->thread, call->level) =
            call->flags & FLAG_UNFINISHED ? 0 : (uintptr_t)caller;
}

static bool see(const struct task *task, const struct batch *batch)
{
    struct caller_state *state = task->state;
    BATCH_EACH (call, batch)
        if (LIKELY(call->id))
            count_call(state, call);
    must(state->known.error | state->outer.error);
    return true;
}

static void merge(const struct task *task, void *callers)
{
    struct caller_state *state = task->state;
    replays_finish(&state->replays, task->part, count_replayed, state);
    must(state->known.error);
    SET_EACH (const struct caller, own, state->callers) {
        struct caller *caller = caller_in(callers, own);
        caller->calls += own->calls;
        caller->returned += own->returned;
        caller->total_ns += own->total_ns;
        caller->sized += own->sized;
        caller->bytes += own->bytes;
        caller->spans += own->spans;
        caller->device_ns += own->device_ns;
        caller->weight_ns += own->total_ns + own->weight_ns;
    }
    VECTOR_EACH (struct sources, sources, state->sources)
        sources_free(sources);
    vector_free(&state->sources);
    set_free(&state->callers);
    map_free(&state->known);
    map_free(&state->outer);
}

static void release(void *callers)
{
    set_free(callers);
}

static const struct analyzer analyzer = {
    NEEDS_EFFORT, GROUP_NONE,     sizeof(struct caller_state), sizeof(struct set),
    .see = see,   .merge = merge, .release = release};

static bool is_of_interest(const struct view_request *request)
{
    return inputs_sum(request->analysis->inputs, trace_keeps_stacks);
}

static int check(const struct view_request *request)
{
    const struct inputs *inputs = request->analysis->inputs;
    if (!is_of_interest(request)) {
        out_format(request->why,
                   "cannot report %s by caller: it has no call stacks; record it with 'acceltap "
                   "run --level stacks'",
                   inputs->traces[0].folder.path);
        return -EINVAL;
    }
    uint64_t dropped = inputs_sum(inputs, trace_dropped);
    if (dropped)
        say("warning: this leaves out %s call%s with no row", readable_count(dropped).text,
            plural(dropped));
    inputs_warn_of_missing_stacks(inputs);
    return 0;
}

static struct cell cell_unless_empty(const char *text)
{
    return text && *text ? cell_text(text) : (struct cell){0};
}

static int make_table(const struct view_request *request, struct table *table)
{
    static const struct column columns[] = {
        {"function", UNIT_TEXT}, {"file", UNIT_TEXT},   {"line", UNIT_ID},
        {"calls", UNIT_COUNT},   {"total_ns", UNIT_NS}, {"percent", UNIT_PERCENT},
        {"device_ns", UNIT_NS},  {"bytes", UNIT_BYTES}, {"caller", UNIT_TEXT},
    };
    *table = (struct table){.columns = columns, .column_count = COUNT_OF(columns)};
    struct set *callers = analysis_result(request->analysis, &analyzer);
    uint64_t all_ns = 0;
    bool has_line = false;
    SET_EACH (const struct caller, caller, *callers) {
        all_ns += caller->total_ns;
        has_line |= caller->source.line > 0;
        if (!caller->calls && caller->weight_ns)
            table->footnote = "A replayed row without calls has the time of nodes that could not "
                              "be tied to one line.";
    }
    if (all_ns && !has_line)
        table->footnote =
            "No caller has a source line: build with -g, or install the debug symbols.";
    set_sort_largest_first(callers, offsetof(struct caller, weight_ns));
    SET_EACH (const struct caller, caller, *callers) {
        struct cell cells[COUNT_OF(columns)] = {
            cell_symbol(caller->function),
            cell_unless_empty(caller->source.file),
            cell_if(caller->source.line, caller->source.line),
            cell_number(caller->calls),
            cell_if(caller->returned, caller->total_ns),
            cell_if(caller->returned, cell_percent(caller->total_ns, all_ns).number),
            cell_if(caller->spans, caller->device_ns),
            cell_if(caller->sized, caller->bytes),
            caller->source.label ? cell_symbol(caller->source.label) : (struct cell){0},
        };
        if (caller->calls || caller->weight_ns)
            must(table_add(table, cells));
    }
    return 0;
}

const struct view view_caller = {"caller",
                                 check,
                                 &analyzer,
                                 make_table,
                                 .leaves_out_open_calls = true,
                                 .page_order = 6,
                                 .is_of_interest = is_of_interest};
