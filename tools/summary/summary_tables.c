/* Where there are device times, they decide the order and the columns. */
#include "tools/summary/summary_tables.h"

#include "dump/base/sort.h"
#include "tools/base/messages.h"
#include "tools/base/render.h"
#include "tools/base/units.h"

#define TOP_DEVICES 2
#define TOP_KERNELS 3
#define FEWEST_FUNCTIONS 3
#define MOST_FUNCTIONS 8

/* On average. Below this, a pair of events adds a tenth or more: see docs/real-gpu.md. */
#define SHORTEST_KERNEL_FOR_EVENTS_NS 33000

const char *const summary_labels[] = {"other",  "launches", "copies",      "fills",
                                      "memory", "waiting",  "collectives", "builds"};

static const char *whole_of(const struct evidence *evidence)
{
    return evidence->inputs->whole ? "the window"
           : evidence->has_pauses  ? "the recorded time"
                                   : "wall";
}

static struct readable share_of_whole(const struct device_use *use, const struct evidence *evidence)
{
    return readable_share(use->busy_ns,
                          evidence->inputs->whole ? use->whole_ns : evidence->wall_ns);
}

static void write_device(struct out *out, const struct device_use *use,
                         const struct evidence *evidence)
{
    out_text(out, "device   ");
    out_name(out, use->identity.device.api, SUMMARY_NAME_WIDTH);
    out_format(out, " %lu", use->identity.device.ordinal);
    if (*use->identity.device.name) {
        out_text(out, " (");
        out_name(out, use->identity.device.name, SUMMARY_NAME_WIDTH);
        out_text(out, ")");
    }
    out_format(out, " busy %s: ", readable_time(use->busy_ns).text);
    if (use->steady_ns)
        out_format(out, "%s of the steady state, ",
                   readable_share(use->steady_busy_ns, use->steady_ns).text);
    else if (!evidence->inputs->whole)
        out_format(out, "%s of its window, ",
                   readable_share(use->busy_ns, use->last_ns - use->first_ns).text);
    out_format(out, "%s of %s\n", share_of_whole(use, evidence).text, whole_of(evidence));
}

static size_t write_busy(struct out *out, const struct evidence *evidence)
{
    const struct device_use *uses = VECTOR_ITEMS(evidence->devices, struct device_use);
    size_t count = VECTOR_COUNT(evidence->devices, struct device_use);
    while (count && !uses[count - 1].busy_ns)
        count--;
    size_t shown = count > TOP_DEVICES + 1 ? TOP_DEVICES : count;
    for (size_t i = 0; i < shown; i++)
        write_device(out, &uses[i], evidence);
    if (shown == count)
        return count;
    out_format(out,
               "device   and %zu more, busy for %s down to %s of %s; 'acceltap report --by device' "
               "lists them\n",
               count - shown, share_of_whole(&uses[shown], evidence).text,
               share_of_whole(&uses[count - 1], evidence).text, whole_of(evidence));
    return shown + 1;
}

/* Without every row, only sums are known. */
static size_t write_device_sums(struct out *out, const struct totals *totals)
{
    uint64_t sums[CATEGORY_COUNT] = {0};
    VECTOR_EACH (struct total, total, totals->items)
        sums[total->category] += total->device_ns;
    const char *separator = "device   ";
    for (size_t category = 0; category < CATEGORY_COUNT; category++) {
        if (!sums[category])
            continue;
        out_format(out, "%s%s %s", separator,
                   category == CATEGORY_LAUNCH ? "kernels" : summary_labels[category],
                   readable_time(sums[category]).text);
        separator = " | ";
    }
    out_text(out, separator[0] == ' ' ? " (summed over streams)\n" : "");
    return separator[0] == ' ';
}

/* Of the device that had a failure, or else of the fullest. */
static size_t write_memory(struct out *out, const struct memory_result *result)
{
    const struct device_memory *shown = NULL;
    SET_EACH (const struct device_memory, memory, result->devices)
        if (memory->peak_bytes && (!shown || (memory->failed_function && !shown->failed_function)))
            shown = memory;
    if (!shown)
        return 0;
    out_format(out, "memory   peak %s", readable_bytes(shown->peak_bytes).text);
    if (set_count(&result->devices) > 1)
        out_format(out, " on device %lu, %s of %zu", shown->identity.device.ordinal,
                   shown->failed_function ? "one" : "the fullest", set_count(&result->devices));
    const struct memory_holder *largest = shown->largest;
    if (largest && largest->line) {
        out_format(out, ", %s of it from ",
                   readable_share(largest->at[AT_PEAK].bytes, shown->peak_bytes).text);
        out_source(out, &(struct source){.file = largest->file, .line = (uint32_t)largest->line});
    }
    if (shown->failed_function) {
        out_text(out, "; ");
        memory_write_failure(out, shown);
    }
    out_text(out, "\n");
    return 1;
}

static const char *why_not_traced(const struct inputs *inputs)
{
    const char *why = "";
    for (size_t i = 0; i < inputs->count && !*why; i++)
        trace_has_tracer(&inputs->traces[i], &why);
    return why;
}

/* A runtime's own timestamps, as OpenCL has them, need no remark. */
static size_t write_source(struct out *out, const struct evidence *evidence)
{
    const struct span_sources *sources = &evidence->work.sources;
    if (!sources->traced && !sources->by_events)
        return 0;
    out_format(out, "device   times from %s%s%s", sources->traced ? "CUPTI" : "",
               sources->traced && sources->by_events ? " and " : "",
               sources->by_events ? "pairs of events" : "");
    const char *why = sources->by_events ? why_not_traced(evidence->inputs) : "";
    if (*why) {
        out_text(out, " (");
        out_name(out, why, 2 * SUMMARY_NAME_WIDTH);
        out_text(out, ")");
    }
    uint64_t mean_ns = sources->kernels_by_events_ns / GREATER(sources->kernels_by_events, 1);
    if (sources->kernels_by_events && mean_ns < SHORTEST_KERNEL_FOR_EVENTS_NS)
        out_format(out, "; kernels of %s are too short for events, which add 3 to 7 us to each",
                   readable_time(mean_ns).text);
    out_text(out, "\n");
    return 1;
}

size_t summary_write_devices(struct out *out, const struct evidence *evidence)
{
    size_t lines = evidence->has_activity ? write_busy(out, evidence)
                                          : write_device_sums(out, &evidence->totals);
    lines += write_source(out, evidence);
    uint64_t asked = 0;
    for (size_t i = 0; i < evidence->inputs->count; i++)
        asked += evidence->inputs->traces[i].spans_asked;
    uint64_t uncollected = inputs_sum(evidence->inputs, trace_uncollected);
    if (uncollected)
        out_format(out, "device   the time of %s of %s operation%s was never collected\n",
                   readable_count(uncollected).text, readable_count(asked).text, plural(asked));
    return lines + (uncollected > 0) + (evidence->memory ? write_memory(out, evidence->memory) : 0);
}

static void write_table(struct out *out, struct table *table)
{
    if (table->cells.size) {
        out_text(out, "\n");
        render_text(out, table, SUMMARY_NAME_WIDTH);
    }
    vector_free(&table->cells);
}

static bool shows_getter(const struct totals *totals, size_t limit)
{
    for (size_t i = 0; i < LESSER(limit, VECTOR_COUNT(totals->items, struct total)); i++)
        if (VECTOR_ITEMS(totals->items, struct total)[i].counted_only)
            return true;
    return false;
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
                                   cell_symbol(total->name),
                                   cell_number(total->calls),
                                   cell_if(total->timed, total->total_ns),
                                   cell_percent(total->self_ns, totals->self_ns),
                                   total_percentile(total, 50),
                                   total_percentile(total, 99),
                                   cell_if(total->sized, total->bytes),
                               }));
    }
    write_table(out, &table);
    if (shows_getter(totals, limit))
        out_text(out, "(a getter's times are those of each thread's first few calls)\n");
}

static void list_kernels(struct table *table, const struct work_result *work)
{
    static const struct column on_host[] = {
        {"kernel", UNIT_TEXT}, {"launches", UNIT_COUNT}, {"host time_ns", UNIT_NS}};
    static const struct column on_device[] = {
        {"kernel", UNIT_TEXT}, {"launches", UNIT_COUNT}, {"device time_ns", UNIT_NS},
        {"p50_ns", UNIT_NS},   {"p99_ns", UNIT_NS},      {"delay p50_ns", UNIT_NS}};
    *table =
        (struct table){.columns = work->has_spans ? on_device : on_host,
                       .column_count = work->has_spans ? COUNT_OF(on_device) : COUNT_OF(on_host)};
    SET_EACH (struct work_group, group, work->groups) {
        if (group->category != CATEGORY_LAUNCH || table_row_count(table) == TOP_KERNELS)
            break;
        must(table_add(table, (struct cell[]){
                                  cell_symbol(group->name),
                                  cell_number(group->calls),
                                  work->has_spans
                                      ? cell_if(group->spans.count, group->spans.sum)
                                      : cell_if(group->calls > group->replayed, group->host_ns),
                                  distribution_percentile(&group->spans, 50),
                                  distribution_percentile(&group->spans, 99),
                                  distribution_percentile(&group->delays, 50),
                              }));
    }
}

static void write_copies(struct out *out, const struct work_result *work)
{
    struct work_group sums[DIRECTION_COUNT] = {{0}};
    uint64_t mapped_bytes = 0;
    SET_EACH (struct work_group, group, work->groups) {
        mapped_bytes += group->category == CATEGORY_MEMORY && group->direction ? group->bytes : 0;
        if (group->category != CATEGORY_MEMCPY)
            continue;
        struct work_group *sum = &sums[group->direction];
        sum->calls += group->calls;
        sum->bytes += group->bytes;
        sum->host_ns += group->host_ns - LESSER(group->waiting_ns, group->host_ns);
        sum->timed_bytes += group->timed_bytes;
        sum->spans.sum += group->spans.sum;
    }
    const char *separator = "copies   ";
    for (size_t direction = 0; direction < DIRECTION_COUNT; direction++) {
        const struct work_group *sum = &sums[direction];
        if (!sum->calls)
            continue;
        struct cell rate = cell_rate(sum->timed_bytes, sum->spans.sum);
        out_format(out, "%s%s %s in %s call%s", separator,
                   direction ? direction_words[direction] : "other",
                   readable_bytes(sum->bytes).text, readable_count(sum->calls).text,
                   plural(sum->calls));
        if (rate.is_known || sum->host_ns)
            out_format(out, ", %s",
                       readable_time(rate.is_known ? sum->spans.sum : sum->host_ns).text);
        if (rate.is_known)
            out_format(out, " at %s", readable_cell(&rate, UNIT_RATE).text);
        else if (work->has_spans && sum->host_ns)
            out_text(out, " on the host");
        separator = " | ";
    }
    if (mapped_bytes)
        out_format(out, "%s%s by maps and filled allocations", separator,
                   readable_bytes(mapped_bytes).text);
    out_text(out, separator[0] == ' ' || mapped_bytes ? "\n" : "");
}

/* Each table has a heading and a blank line, and the copies have a line and a blank one. */
static size_t lines_beside_functions(const struct table *kernels)
{
    return 2 + (kernels->cells.size ? 2 + table_row_count(kernels) : 0) + 2;
}

size_t summary_tables_least_lines(const struct evidence *evidence)
{
    struct table kernels;
    list_kernels(&kernels, &evidence->work);
    size_t lines = lines_beside_functions(&kernels) + FEWEST_FUNCTIONS +
                   shows_getter(&evidence->totals, MOST_FUNCTIONS);
    vector_free(&kernels.cells);
    return lines;
}

void summary_write_tables(struct out *out, const struct evidence *evidence, size_t lines)
{
    struct table kernels;
    list_kernels(&kernels, &evidence->work);
    size_t taken =
        lines_beside_functions(&kernels) + shows_getter(&evidence->totals, MOST_FUNCTIONS);
    size_t room = GREATER(lines, taken + FEWEST_FUNCTIONS) - taken;
    write_functions(out, &evidence->totals, LESSER(room, MOST_FUNCTIONS));
    write_table(out, &kernels);
    out_text(out, "\n");
    write_copies(out, &evidence->work);
}
