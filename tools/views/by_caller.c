/* Each function's calls by the line of the user's own code that led to them. */
#include "dump/read/timed_rows.h"
#include "tools/base/messages.h"
#include "tools/base/named.h"
#include "tools/base/units.h"
#include "tools/symbols/origins.h"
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
};

struct callers {
    struct origins origins;
    struct set all;

    /* By thread and depth: the latest call that had others inside it. */
    struct map outer_callers;
    struct map outer_ends;
};

static struct caller *caller_for(struct callers *callers, const struct row *row)
{
    void **memo = origins_memo(&callers->origins, row);
    if (*memo)
        return *memo;
    struct caller wanted = {.function = text_keep(trace_text(
                                row->trace, trace_function(row->trace, row->call.function).name)),
                            .source = sources_caller(origins_sources(&callers->origins, row),
                                                     call_get(&row->call, FIELD_STACK, 0))};
    struct source *source = &wanted.source;
    wanted.site =
        (struct source_line){source->file, source->line, source->line ? NULL : source->function};
    struct caller *caller =
        set_at(&callers->all, &wanted, offsetof(struct caller, source), sizeof(wanted));
    if (!caller->source.function)
        caller->source = *source;
    return *memo = caller;
}

/* The caller that has the time of the call around this one, or null. */
static struct caller *caller_around(struct callers *callers, const struct row *row)
{
    uint64_t depth = call_get(&row->call, FIELD_DEPTH, 0);
    if (!depth || call_is(&row->call, FLAG_ABANDONED) ||
        row->start_ns > *map_at(&callers->outer_ends, row->tid + 1, depth - 1))
        return NULL;
    return (struct caller *)*map_at(&callers->outer_callers, row->tid + 1, depth - 1);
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
    if (around && memcmp(&around->site, &caller->site, sizeof(caller->site)) == 0) {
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
        uint64_t depth = call_get(&row->call, FIELD_DEPTH, 0);
        *map_at(&callers->outer_callers, row->tid + 1, depth) = (uintptr_t)caller;
        *map_at(&callers->outer_ends, row->tid + 1, depth) = row->start_ns + row->duration_ns;
    }
}

static int read_trace(void *context, const struct trace *trace, progress_function *progress)
{
    struct callers *callers = context;
    struct timed_rows rows;
    timed_rows_open(&rows, trace, 1, progress);
    for (const struct timed_row *timed; (timed = timed_rows_next(&rows));)
        if (timed->id)
            count_row(callers, timed);
    must(callers->outer_callers.error | callers->outer_ends.error);
    map_free(&callers->outer_callers);
    map_free(&callers->outer_ends);
    return timed_rows_close(&rows);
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
    int error = inputs_read_each(inputs, read_trace, &callers);

    uint64_t all_ns = 0;
    bool has_line = false;
    VECTOR_EACH (struct caller *, caller, callers.all.items) {
        all_ns += (*caller)->total_ns;
        has_line |= (*caller)->source.line > 0;
    }
    if (all_ns && !has_line)
        table->footnote =
            "No caller has a source line: build with -g, or install the debug symbols.\n"
            "A script's own lines are never recorded: name its parts with ranges.";
    sort_largest_first(&callers.all, offsetof(struct caller, total_ns));
    VECTOR_EACH (struct caller *, item, callers.all.items) {
        const struct caller *caller = *item;
        struct cell cells[COUNT_OF(columns)] = {
            cell_text(caller->function),
            cell_unless_empty(caller->source.file),
            cell_if(caller->source.line, caller->source.line),
            cell_number(caller->calls),
            cell_if(caller->returned, caller->total_ns),
            cell_if(caller->returned, cell_percent(caller->total_ns, all_ns).number),
            cell_if(caller->spans, caller->device_ns),
            cell_if(caller->sized, caller->bytes),
            cell_unless_empty(caller->source.label),
        };
        if (caller->calls)
            must(table_add(table, cells));
    }
    set_free(&callers.all);
    origins_free(&callers.origins);
    return error;
}
