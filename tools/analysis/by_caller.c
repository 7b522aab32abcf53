/* Each function's calls by the line of the user's own code that led to them. */
#include <search.h>
#include <stdlib.h>

#include "dump/sort.h"
#include "dump/timed_rows.h"
#include "tools/analysis/views.h"
#include "tools/command.h"
#include "tools/progress.h"
#include "tools/symbols/origins.h"
#include "tools/units.h"

struct caller {
    const char *function; /* from text_keep() */
    struct source source;
    uint64_t calls;
    uint64_t returned;
    uint64_t total_ns;
    uint64_t sized;
    uint64_t bytes;
    uint64_t spans;
    uint64_t device_ns;
};

/* The latest call at one depth of one thread that had others inside it. */
struct outer {
    const struct trace *trace;
    uint64_t tid;
    uint64_t depth;
    struct caller *caller;
    uint64_t end_ns;
};

struct callers {
    struct origins origins;
    void *tree;
    void *outers;
    struct vector all; /* struct pair: {for sorting, the caller} */
};

static bool is_same_place(const struct source *a, const struct source *b)
{
    return a->line == b->line && a->file == b->file && (a->line || a->function == b->function);
}

/* A line is one place, however many functions a template makes of it. */
static int by_place(const void *one, const void *other)
{
    uintptr_t keys[2][4];
    for (size_t i = 0; i < 2; i++) {
        const struct caller *caller = i ? other : one;
        keys[i][0] = (uintptr_t)caller->function;
        keys[i][1] = (uintptr_t)caller->source.file;
        keys[i][2] = caller->source.line;
        keys[i][3] = caller->source.line ? 0 : (uintptr_t)caller->source.function;
    }
    return memcmp(keys[0], keys[1], sizeof(keys[0]));
}

static int by_level(const void *one, const void *other)
{
    return memcmp(one, other, offsetof(struct outer, caller));
}

static struct caller *caller_for(struct callers *callers, const struct row *row)
{
    void **memo = origins_memo(&callers->origins, row);
    if (*memo)
        return *memo;
    struct caller wanted = {.function = text_keep(trace_text(
                                row->trace, trace_function(row->trace, row->call.function).name)),
                            .source = sources_caller(origins_sources(&callers->origins, row),
                                                     call_get(&row->call, FIELD_STACK, 0))};
    struct caller **node = must_have(tsearch(&wanted, &callers->tree, by_place));
    if (*node == &wanted) {
        *node = must_have(malloc(sizeof(wanted)));
        **node = wanted;
        must(pairs_add(&callers->all, 0, (uintptr_t)*node));
    }
    return *memo = *node;
}

static struct outer *outer_at(struct callers *callers, const struct row *row, uint64_t depth)
{
    struct outer wanted = {.trace = row->trace, .tid = row->tid, .depth = depth};
    struct outer **node = must_have(tsearch(&wanted, &callers->outers, by_level));
    if (*node == &wanted) {
        *node = must_have(malloc(sizeof(wanted)));
        **node = wanted;
    }
    return *node;
}

/* The caller that has the time of the call around this one, or null. */
static struct caller *caller_around(struct callers *callers, const struct row *row)
{
    uint64_t depth = call_get(&row->call, FIELD_DEPTH, 0);
    const struct outer *outer = depth ? outer_at(callers, row, depth - 1) : NULL;
    return outer && row->start_ns <= outer->end_ns && !call_is(&row->call, FLAG_ABANDONED)
               ? outer->caller
               : NULL;
}

/*
 * What a runtime calls for the same line is part of the call that the line made. A call from
 * another line, as in a callback, takes its time out of the call around it.
 */
static void count_row(struct callers *callers, const struct timed_row *timed)
{
    const struct row *row = timed->row;
    struct caller *caller = caller_for(callers, row);
    struct caller *around = caller_around(callers, row);
    if (around && is_same_place(&around->source, &caller->source)) {
        caller = around;
    } else {
        if (around)
            around->total_ns -= LESSER(row->duration_ns, around->total_ns);
        bool is_sized = call_has(&row->call, FIELD_BYTES) &&
                        !call_is(&row->call, FLAG_FAILED | FLAG_UNFINISHED);
        caller->calls++;
        caller->returned += !call_is(&row->call, FLAG_UNFINISHED);
        caller->total_ns += row->duration_ns;
        caller->sized += is_sized;
        caller->bytes += is_sized ? call_get(&row->call, FIELD_BYTES, 0) : 0;
    }
    caller->spans += timed->has_span;
    caller->device_ns += timed->has_span ? timed->span_ns : 0;
    if (call_has(&row->call, FIELD_NESTED) && !call_is(&row->call, FLAG_UNFINISHED)) {
        struct outer *outer = outer_at(callers, row, call_get(&row->call, FIELD_DEPTH, 0));
        outer->caller = caller;
        outer->end_ns = row->start_ns + row->duration_ns;
    }
}

static void check_inputs(const struct inputs *inputs)
{
    bool has_stacks = false;
    uint64_t dropped = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        has_stacks |= inputs->traces[i].process.level == LEVEL_STACKS;
        dropped += trace_dropped(&inputs->traces[i]);
    }
    if (!has_stacks)
        die("cannot report %s by caller: it has no call stacks; record it with 'acceltap run "
            "--level stacks'",
            inputs->traces[0].folder.path);
    if (dropped)
        say("warning: this leaves out %s call%s with no row", readable_count(dropped).text,
            plural(dropped));
}

static struct cell cell_unless_empty(const char *text)
{
    return text && *text ? cell_text(text) : (struct cell){0};
}

int view_by_caller(const struct inputs *inputs, struct table *table)
{
    static const struct column columns[] = {
        {"function", UNIT_TEXT}, {"file", UNIT_TEXT},   {"line", UNIT_ID},
        {"calls", UNIT_COUNT},   {"total_ns", UNIT_NS}, {"percent", UNIT_PERCENT},
        {"device_ns", UNIT_NS},  {"bytes", UNIT_BYTES}, {"caller", UNIT_TEXT},
    };
    *table = (struct table){.columns = columns, .column_count = COUNT_OF(columns)};
    check_inputs(inputs);
    struct callers callers = {0};
    origins_init(&callers.origins, inputs->traces, inputs->count);
    struct timed_rows rows;
    timed_rows_open(&rows, inputs->traces, inputs->count, progress_show);
    for (const struct timed_row *timed; (timed = timed_rows_next(&rows));)
        if (timed->id)
            count_row(&callers, timed);
    int error = timed_rows_close(&rows);

    uint64_t all_ns = 0;
    VECTOR_EACH (struct pair, item, callers.all) {
        const struct caller *caller = (const void *)item->value;
        item->key = ~caller->total_ns;
        all_ns += caller->total_ns;
    }
    must(pairs_sort_vector(&callers.all));
    VECTOR_EACH (struct pair, item, callers.all) {
        const struct caller *caller = (const void *)item->value;
        struct cell cells[COUNT_OF(columns)] = {
            cell_text(caller->function),
            cell_unless_empty(caller->source.file),
            cell_if(caller->source.line, caller->source.line),
            cell_number(caller->calls),
            cell_if(caller->returned, caller->total_ns),
            cell_if(caller->returned, cell_percent(caller->total_ns, all_ns).number),
            cell_if(caller->spans, caller->device_ns),
            cell_if(caller->sized, caller->bytes),
            cell_unless_empty(caller->source.function),
        };
        if (caller->calls)
            must(table_add(table, cells));
    }
    tdestroy(callers.tree, free);
    tdestroy(callers.outers, free);
    vector_free(&callers.all);
    origins_free(&callers.origins);
    return error;
}
