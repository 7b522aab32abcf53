/* Converts and merges the traces' tallies. Histograms are merged, so percentiles stay true. */
#include "dump/read/totals.h"

#include <errno.h>

#include "dump/base/sort.h"

#define HISTOGRAM_SIZE (HISTOGRAM_BUCKETS * sizeof(uint64_t))

static struct total *total_for(struct totals *totals, const struct trace *trace, uint32_t id)
{
    struct trace_function function = trace_function(trace, id);
    struct total wanted = {.api = trace_text(trace, function.api),
                           .name = trace_text(trace, function.name),
                           .symbol = trace_text(trace, function.symbol),
                           .category = (enum category)function.category,
                           .role = (enum role)function.role,
                           .traits = function.traits,
                           .min_ns = UINT64_MAX};
    wanted.hash = text_hash(wanted.name);
    VECTOR_EACH (struct total, total, totals->items)
        if (total->hash == wanted.hash && strcmp(total->name, wanted.name) == 0 &&
            strcmp(total->api, wanted.api) == 0)
            return total;
    struct total *total = vector_grow(&totals->items, sizeof(*total));
    if (!total)
        return NULL;
    *total = wanted;
    total->histogram = pages_map(HISTOGRAM_SIZE);
    return total->histogram ? total : NULL;
}

static void add_spread(struct total *total, const uint64_t *sums, struct clock_scale scale)
{
    /* Taking off the whole part of the mean in integers leaves nothing large to cancel. */
    uint64_t count = sums[SUM_TIMED];
    uint64_t whole = sums[SUM_TICKS] / count;
    uint64_t rest = sums[SUM_TICKS] % count;
    uint128 squares = (uint128)sums[SUM_SQUARES_HIGH] << 64 | sums[SUM_SQUARES_LOW];
    squares -= (uint128)whole * ((uint128)sums[SUM_TICKS] + rest);
    long double tick_ns = (long double)scale.factor / ((uint64_t)1 << CLOCK_SCALE_BITS);
    long double deviations = (long double)squares - (long double)rest * rest / count;
    long double shift = tick_ns * sums[SUM_TICKS] / count - total->mean_ns;
    long double share = (long double)count / ((long double)total->timed + count);
    total->squared_deviations +=
        deviations * tick_ns * tick_ns + shift * shift * total->timed * share;
    total->mean_ns += shift * share;
}

static void add_sums(struct total *total, const uint64_t *sums, struct clock_scale scale)
{
    total->calls += sums_calls(sums);
    total->counted_only += sums[SUM_COUNTED_ONLY];
    total->counted_errors += sums[SUM_COUNTED_ERRORS];
    total->errors += sums[SUM_ERRORS];
    total->bytes += sums[SUM_BYTES];
    total->sized += sums[SUM_SIZED];
    if (!sums[SUM_TIMED])
        return;
    add_spread(total, sums, scale);
    total->timed += sums[SUM_TIMED];
    total->total_ns += clock_to_ns(scale, sums[SUM_TICKS]);
    total->self_ns += clock_to_ns(scale, sums[SUM_TICKS] - sums[SUM_NESTED]);
    total->min_ns = LESSER(total->min_ns, clock_to_ns(scale, sums[SUM_MIN]));
    total->max_ns = GREATER(total->max_ns, clock_to_ns(scale, sums[SUM_MAX]));
}

static void add_bucket(struct total *total, uint32_t bucket, uint64_t calls,
                       struct clock_scale scale)
{
    total->histogram[histogram_bucket(clock_to_ns(scale, histogram_middle(bucket)))] += calls;
    total->bucketed += calls;
}

static void add_buckets(struct total *total, const struct tally_cell *cell,
                        struct clock_scale scale)
{
    for (uint32_t i = 0; i < CELL_WORDS; i++)
        if (cell->words[i])
            add_bucket(total, (cell_part(cell) - 1) * CELL_WORDS + i, cell->words[i], scale);
}

static int add_trace(struct totals *totals, const struct trace *trace)
{
    const struct tally *tally = &trace->totals;
    const struct trace_bucket *buckets = VECTOR_ITEMS(trace->buckets, struct trace_bucket);
    size_t bucket_count = VECTOR_COUNT(trace->buckets, struct trace_bucket);
    size_t next = 0;
    totals->has_device_time |= trace->process.device_time;
    for (size_t i = 1; i <= tally->cells->last; i++) {
        const struct tally_cell *sums = &tally->cells->cell[i];
        if (cell_part(sums) != 0 || !sums_calls(sums->words))
            continue;
        struct total *total = total_for(totals, trace, cell_function(sums));
        if (!total)
            return -ENOMEM;
        add_sums(total, sums->words, trace->scale);
        uint16_t spans = tally_row(&trace->span_totals, cell_function(sums))[0];
        if (spans) {
            const uint64_t *words = trace->span_totals.cells->cell[spans].words;
            total->spans += words[SUM_TIMED];
            total->device_ns += clock_to_ns(trace->scale, words[SUM_TICKS]);
        }
        const uint16_t *parts = tally_row(tally, cell_function(sums));
        for (size_t part = 1; part < TALLY_PARTS; part++)
            if (parts[part])
                add_buckets(total, &tally->cells->cell[parts[part]], trace->scale);
        for (; next < bucket_count && buckets[next].function == cell_function(sums); next++)
            add_bucket(total, buckets[next].bucket, buckets[next].calls, trace->scale);
    }
    return 0;
}

static int sort_by_time(struct totals *totals)
{
    struct vector order = {0};
    struct vector sorted = {0};
    int error = 0;
    VECTOR_EACH (struct total, total, totals->items) {
        totals->self_ns += total->self_ns;
        totals->counted_only += total->counted_only;
        error = error ? error : pairs_add(&order, ~total->total_ns, (uintptr_t)total);
    }
    if (!error)
        error = pairs_sort_vector(&order);
    VECTOR_EACH (struct pair, place, order)
        error = error ? error : vector_append(&sorted, (void *)place->value, sizeof(struct total));
    vector_free(&order);
    vector_free(error ? &sorted : &totals->items);
    if (!error)
        totals->items = sorted;
    return error;
}

int totals_merge(struct totals *totals, const struct trace *traces, size_t count)
{
    *totals = (struct totals){0};
    int error = 0;
    for (size_t i = 0; i < count && !error; i++)
        error = add_trace(totals, &traces[i]);
    return error ? error : sort_by_time(totals);
}

void totals_free(struct totals *totals)
{
    VECTOR_EACH (struct total, total, totals->items)
        pages_unmap(total->histogram, HISTOGRAM_SIZE);
    vector_free(&totals->items);
}

struct cell total_percentile(const struct total *total, unsigned percent)
{
    if (!total->timed || total->bucketed != total->timed)
        return (struct cell){0};
    uint64_t value = histogram_percentile(total->histogram, total->timed, percent);
    return cell_number(LESSER(GREATER(value, total->min_ns), total->max_ns));
}

/* The nearest integer to the root. The library links to no libm. */
static uint64_t rounded_root(long double value)
{
    uint64_t root = 0;
    for (uint64_t bit = (uint64_t)1 << 62; bit; bit >>= 1) {
        long double boundary = (long double)(root | bit) - 0.5L;
        if (boundary * boundary <= value)
            root |= bit;
    }
    return root;
}

#define USUAL_COLUMNS                                                                              \
    {"api", UNIT_TEXT}, {"function", UNIT_TEXT}, {"category", UNIT_TEXT}, {"calls", UNIT_COUNT},   \
        {"errors", UNIT_COUNT}, {"total_ns", UNIT_NS}, {"self_ns", UNIT_NS},                       \
        {"percent", UNIT_PERCENT}, {"mean_ns", UNIT_NS}, {"min_ns", UNIT_NS}, {"p50_ns", UNIT_NS}, \
        {"p90_ns", UNIT_NS}, {"p99_ns", UNIT_NS}, {"max_ns", UNIT_NS}, {"stddev_ns", UNIT_NS},     \
    {                                                                                              \
        "bytes", UNIT_BYTES                                                                        \
    }

int totals_table(const struct totals *totals, struct table *table)
{
    static const struct column on_host[] = {USUAL_COLUMNS, {"counted_only", UNIT_COUNT}};
    static const struct column columns[] = {
        USUAL_COLUMNS, {"device_ns", UNIT_NS}, {"counted_only", UNIT_COUNT}};
    size_t count = COUNT_OF(on_host) + totals->has_device_time;
    *table = (struct table){.columns = totals->has_device_time ? columns : on_host,
                            .column_count = count - !totals->counted_only};
    VECTOR_EACH (struct total, total, totals->items) {
        bool timed = total->timed;
        uint64_t divisor = timed ? total->timed : 1;
        struct cell cells[COUNT_OF(columns)] = {
            cell_text(total->api),
            cell_symbol(total->name),
            cell_text(category_words[total->category]),
            cell_number(total->calls),
            cell_number(total->errors),
            cell_if(timed, total->total_ns),
            cell_if(timed, total->self_ns),
            cell_if(timed, cell_percent(total->self_ns, totals->self_ns).number),
            cell_if(timed, (total->total_ns + divisor / 2) / divisor),
            cell_if(timed, total->min_ns),
            total_percentile(total, 50),
            total_percentile(total, 90),
            total_percentile(total, 99),
            cell_if(timed, total->max_ns),
            cell_if(timed, rounded_root(total->squared_deviations / divisor)),
            cell_if(total->sized, total->bytes),
            cell_if(total->spans, total->device_ns),
        };
        cells[count - 1] = cell_number(total->counted_only);
        int error = table_add(table, cells);
        if (error)
            return error;
    }
    return 0;
}
