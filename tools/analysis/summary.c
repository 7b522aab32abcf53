/* Lays out the summary: outcome, wall time, findings, and the top functions, kernels and copies. */
#include "tools/analysis/summary.h"

#include <stdlib.h>

#include "tools/analysis/black_box.h"
#include "tools/analysis/findings.h"
#include "tools/command.h"
#include "tools/render.h"
#include "tools/units.h"

#define LINES 25
#define NAME_WIDTH 44
#define TOP_KERNELS 3
#define FEWEST_FUNCTIONS 3
#define MOST_FUNCTIONS 8
#define UNSEEN_SHOWN 2

static void write_ending(struct out *out, const struct ending *ending)
{
    if (ending->signal != NOT_KNOWN)
        out_format(out, "killed by signal %lu (%s)", ending->signal,
                   strsignal((int)LESSER(ending->signal, 255)));
    else if (ending->status != NOT_KNOWN)
        out_format(out, "exit %lu", ending->status);
    else
        out_text(out, ending->clean ? "exited" : "no clean exit");
}

/* Of several processes, the headline gives the ending that says most about a failure. */
static int gravity(const struct ending *ending)
{
    return ending->signal != NOT_KNOWN   ? 3
           : ending->status == NOT_KNOWN ? 0
           : ending->status              ? 2
                                         : 1;
}

static void write_outcome(struct out *out, const struct inputs *inputs,
                          const struct subject *subject)
{
    size_t running = 0;
    size_t unclean = 0;
    const struct ending *worst = &inputs->traces[0].ending;
    for (size_t i = 0; i < inputs->count; i++) {
        const struct trace *trace = &inputs->traces[i];
        running += trace->is_running;
        unclean += !trace->is_running && !trace->ending.clean;
        worst = gravity(&trace->ending) > gravity(worst) ? &trace->ending : worst;
    }
    if (subject->ending || !running)
        write_ending(out, subject->ending ? subject->ending : worst);
    else
        out_text(out, "running");
    if (inputs->count > 1 && unclean)
        out_format(out, ", %zu without a clean exit", unclean);
    if (running && (subject->ending || inputs->count > 1))
        out_format(out, ", %zu still running", running);
}

static void write_headline(struct out *out, const struct evidence *evidence,
                           const struct subject *subject)
{
    const struct inputs *inputs = evidence->inputs;
    out_style(out, STYLE_BOLD);
    out_name(out, subject->command ? subject->command : inputs->traces[0].process.program,
             NAME_WIDTH);
    out_style(out, STYLE_PLAIN);
    out_text(out, "   ");
    write_outcome(out, inputs, subject);
    bool knows_wall = true;
    for (size_t i = 0; i < inputs->count; i++)
        knows_wall &= trace_knows_wall(&inputs->traces[i]);
    out_format(out, "   wall %s%s   %zu process%s   %s call%s, %s failed, ",
               knows_wall ? "" : "at least ", readable_time(evidence->wall_ns).text, inputs->count,
               inputs->count == 1 ? "" : "es", readable_count(evidence->calls).text,
               plural(evidence->calls), readable_count(evidence->failed).text);
    out_format(out, evidence->dropped ? "%s counted without a row\n" : "%s lost\n",
               readable_count(evidence->dropped).text);
}

/* Names the largest parts and joins the rest. Returns the sum of all. */
static uint64_t write_parts(struct out *out, const uint64_t *parts, uint64_t whole_ns,
                            const char **separator)
{
    static const char *const labels[CATEGORY_COUNT] = {
        "", "launches", "copies", "fills", "memory", "waiting", "collectives", "builds"};
    enum { NAMED = 3 };
    bool is_named[CATEGORY_COUNT] = {false};
    for (int named = 0; named < NAMED; named++) {
        size_t largest = 0;
        for (size_t i = 1; i < CATEGORY_COUNT; i++)
            if (!is_named[i] && parts[i] > (largest ? parts[largest] : whole_ns / 200))
                largest = i;
        if (!largest)
            break;
        is_named[largest] = true;
        out_format(out, "%s%s %s", *separator, labels[largest], readable_time(parts[largest]).text);
        *separator = " | ";
    }
    uint64_t all_ns = 0;
    uint64_t rest_ns = 0;
    for (size_t i = 0; i < CATEGORY_COUNT; i++) {
        all_ns += parts[i];
        rest_ns += is_named[i] ? 0 : parts[i];
    }
    if (rest_ns) {
        out_format(out, "%sother calls %s", *separator, readable_time(rest_ns).text);
        *separator = " | ";
    }
    return all_ns;
}

/* Without every row, only sums are known, and those of several threads overlap. */
static void write_wall(struct out *out, const struct evidence *evidence)
{
    const struct activity *activity = &evidence->activity;
    const struct inputs *inputs = evidence->inputs;
    bool adds_up = evidence->has_activity || (inputs->count == 1 && inputs->traces[0].threads == 1);
    uint64_t sums[CATEGORY_COUNT] = {0};
    VECTOR_EACH (struct total, total, evidence->totals.items)
        sums[total->category] += total->self_ns;

    const char *separator = "";
    out_text(out, adds_up ? "wall     " : "calls    ");
    if (activity->has_launch) {
        out_format(out, "before first launch %s", readable_time(activity->first_launch_ns).text);
        separator = " | ";
    }
    const uint64_t *parts = !evidence->has_activity ? sums
                            : activity->has_launch  ? activity->after_ns
                                                    : activity->before_ns;
    uint64_t told_ns =
        activity->first_launch_ns + write_parts(out, parts, evidence->wall_ns, &separator);
    if (adds_up)
        out_format(out, "%soutside calls %s\n", separator,
                   readable_time(evidence->wall_ns - LESSER(told_ns, evidence->wall_ns)).text);
    else
        out_text(out, " (summed over threads)\n");
}

static size_t write_unseen(struct out *out, const struct inputs *inputs)
{
    size_t count = 0;
    for (const struct trace *trace = inputs->traces; trace < inputs->traces + inputs->count;
         trace++) {
        VECTOR_EACH (uint32_t, offset, trace->unseen) {
            if (!*offset || count++ >= UNSEEN_SHOWN)
                continue;
            out_text(out, "unseen   ");
            out_name(out, trace_text(trace, *offset), 200);
            out_text(out, "\n");
        }
    }
    if (count > UNSEEN_SHOWN)
        out_format(out, "unseen   and %zu more, listed in profile.json\n", count - UNSEEN_SHOWN);
    return LESSER(count, UNSEEN_SHOWN + 1);
}

static void write_table(struct out *out, struct table *table)
{
    if (table->cells.size) {
        out_text(out, "\n");
        render_text(out, table, NAME_WIDTH);
    }
    vector_free(&table->cells);
}

static void write_functions(struct out *out, const struct totals *totals, size_t limit)
{
    static const struct column columns[] = {
        {"function", UNIT_TEXT}, {"calls", UNIT_COUNT}, {"total_ns", UNIT_NS},
        {"self", UNIT_PERCENT},  {"p50_ns", UNIT_NS},   {"p99_ns", UNIT_NS},
        {"bytes", UNIT_BYTES},
    };
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    for (size_t i = 0; i < LESSER(limit, VECTOR_COUNT(totals->items, struct total)); i++) {
        const struct total *total = &VECTOR_ITEMS(totals->items, struct total)[i];
        must(table_add(&table, (struct cell[]){
                                   cell_text(total->name),
                                   cell_number(total->calls),
                                   cell_if(total->timed, total->total_ns),
                                   cell_percent(total->self_ns, totals->self_ns),
                                   total_percentile(total, 50),
                                   total_percentile(total, 99),
                                   cell_if(total->sized, total->bytes),
                               }));
    }
    write_table(out, &table);
}

static void write_kernels(struct out *out, const struct activity *activity)
{
    static const struct column columns[] = {
        {"kernel", UNIT_TEXT}, {"launches", UNIT_COUNT}, {"host time_ns", UNIT_NS}};
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    for (size_t i = 0; i < LESSER(activity->kernel_count, TOP_KERNELS); i++) {
        const struct kernel_activity *kernel = &activity->kernels[i];
        must(table_add(&table,
                       (struct cell[]){cell_text(kernel->name), cell_number(kernel->launches),
                                       cell_number(kernel->host_ns)}));
    }
    write_table(out, &table);
}

static void write_copies(struct out *out, const struct activity *activity)
{
    const char *separator = "copies   ";
    for (size_t direction = 0; direction < DIRECTION_COUNT; direction++) {
        const struct copy_activity *copy = &activity->copies[direction];
        if (!copy->calls)
            continue;
        out_format(out, "%s%s %s in %s call%s, %s", separator,
                   direction ? direction_words[direction] : "other",
                   readable_bytes(copy->bytes).text, readable_count(copy->calls).text,
                   plural(copy->calls), readable_time(copy->host_ns).text);
        separator = " | ";
    }
    out_text(out, separator[0] == ' ' ? "\n" : "");
}

/* Quoted so that it can be pasted into a shell. */
static void write_path(struct out *out, const char *path)
{
    static const char tame[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+";
    const char *quote = path[strspn(path, tame)] ? "'" : "";
    OUT_STRING(quoted, 2 * PATH_MAX);
    for (; *path; path++)
        out_format(&quoted, *path == '\'' ? "'\\%c'" : "%c", *path);
    utf8_repair(quoted.data, quoted.data, quoted.size);
    out_text(out, quote);
    out_printable(out, quoted.data);
    out_text(out, quote);
}

static void write_next(struct out *out, const struct inputs *inputs, const struct subject *subject)
{
    bool needs_recovery = false;
    for (size_t i = 0; i < inputs->count; i++)
        needs_recovery |= inputs->traces[i].has_live_files && !inputs->traces[i].is_running;
    out_text(out, "files    ");
    write_path(out, inputs->count == 1 ? inputs->traces[0].folder.path : subject->path);
    out_text(out, needs_recovery ? "\nnext     acceltap recover "
                                 : "\nnext     acceltap report --by function ");
    write_path(out, subject->path);
    out_text(out, "\n");
}

static int gather(struct evidence *evidence, const struct inputs *inputs)
{
    *evidence = (struct evidence){
        .inputs = inputs, .has_activity = true, .wall_ns = activity_wall_ns(inputs)};
    for (size_t i = 0; i < inputs->count; i++) {
        const struct trace *trace = &inputs->traces[i];
        evidence->calls += trace->calls;
        evidence->dropped += trace_dropped(trace);
        evidence->has_activity &= trace->rows == trace->calls;
    }
    int error = totals_merge(&evidence->totals, inputs->traces, inputs->count);
    VECTOR_EACH (struct total, total, evidence->totals.items)
        evidence->failed += total->errors;
    return error || !evidence->has_activity ? error : activity_measure(&evidence->activity, inputs);
}

int summary_write(struct out *out, const struct inputs *inputs, const struct subject *subject)
{
    struct evidence evidence;
    int error = gather(&evidence, inputs);
    if (!error) {
        const struct activity *activity = &evidence.activity;
        write_headline(out, &evidence, subject);
        write_wall(out, &evidence);
        /* Those two, the table's heading and its blank lines, the copies, and the last two. */
        size_t lines = 2 + 3 + 1 + 2;
        lines += activity->kernel_count ? 2 + LESSER(activity->kernel_count, TOP_KERNELS) : 0;
        lines += black_box_write(out, inputs);
        lines += write_unseen(out, inputs);
        lines += findings_write(out, &evidence);
        size_t room = LINES - LESSER(lines, LINES - FEWEST_FUNCTIONS);
        write_functions(out, &evidence.totals, LESSER(room, MOST_FUNCTIONS));
        write_kernels(out, activity);
        out_text(out, "\n");
        write_copies(out, activity);
        write_next(out, inputs, subject);
    }
    free(evidence.activity.kernels);
    totals_free(&evidence.totals);
    return error;
}
