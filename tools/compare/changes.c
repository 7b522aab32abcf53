/* Judges each change against its own noise. docs/comparing.md explains the test. */
#include "tools/compare/changes.h"

#include <stdlib.h>

#include "tools/base/messages.h"
#include "tools/compare/gaps.h"
#include "tools/compare/noise.h"

/* That an unchanged program shows any change, up or down. The rows share it. */
#define FALSE_ALARM_CHANCE 0.05

/* A change is tiny if it is below this part of the whole run's figure, or below these. */
#define TINY_PARTS 100
static const uint64_t tiny_below[METRIC_COUNT] = {100000, 100000, 10, 4 * KIB, 1};

const char *const kind_words[] = {"step", "run", "range", "kernel", "function"};

const char *change_presence(const struct change *change)
{
    return !change->item->is_on[SIDE_BEFORE]  ? "appeared"
           : !change->item->is_on[SIDE_AFTER] ? "vanished"
                                              : NULL;
}

static struct measurements measurements_of(const struct runs *runs, uint64_t *values,
                                           enum metric metric, enum side side)
{
    return measurements_sort(runs_values(runs, values, metric, side), runs->count[side]);
}

static void list_changes(struct comparison *comparison, struct runs *runs, enum metric metric)
{
    uint64_t whole = measurements_median(measurements_of(runs, runs->wholes, metric, SIDE_BEFORE));
    VECTOR_EACH (struct item *, item, runs->items.items) {
        struct measurements before = measurements_of(runs, (*item)->values, metric, SIDE_BEFORE);
        struct measurements after = measurements_of(runs, (*item)->values, metric, SIDE_AFTER);
        if (!runs_can_compare(runs, (*item)->kind, metric) ||
            (metric == METRIC_HOST && (*item)->lacks_time) ||
            !(before.values[before.count - 1] | after.values[after.count - 1]))
            continue;
        uint64_t from = measurements_median(before);
        uint64_t to = measurements_median(after);
        struct change change = {*item,
                                metric,
                                {from, to},
                                .size = GREATER(from, to) - LESSER(from, to),
                                .floor = GREATER(whole / TINY_PARTS, tiny_below[metric])};
        if ((*item)->kind == KIND_STEP)
            change.floor = from / TINY_PARTS;
        must(vector_append(&comparison->changes, &change, sizeof(change)));
    }
}

static struct measurements sorted_measurements(const struct runs *runs, const struct change *change,
                                               enum side side)
{
    return (struct measurements){runs_values(runs, change->item->values, change->metric, side),
                                 runs->count[side]};
}

/* A figure that is the same in all runs of each side cannot raise a false alarm. */
static bool varies(const struct runs *runs, const struct change *change)
{
    struct measurements before = sorted_measurements(runs, change, SIDE_BEFORE);
    struct measurements after = sorted_measurements(runs, change, SIDE_AFTER);
    return before.values[0] != before.values[before.count - 1] ||
           after.values[0] != after.values[after.count - 1];
}

static bool is_large(const struct change *change)
{
    return GREATER(change->median[SIDE_BEFORE], change->median[SIDE_AFTER]) >= change->floor;
}

static void judge(struct change *change, const struct runs *runs, double limit)
{
    bool has_grown = change_is_growth(change);
    struct measurements higher =
        sorted_measurements(runs, change, has_grown ? SIDE_AFTER : SIDE_BEFORE);
    struct measurements lower =
        sorted_measurements(runs, change, has_grown ? SIDE_BEFORE : SIDE_AFTER);
    change->noise = noise_between(higher, lower, limit);
    if (change->size > change->noise && measurements_are_mostly_above(higher, lower))
        change->verdict = has_grown ? VERDICT_MORE : VERDICT_LESS;
    else if (change->size)
        change->verdict = VERDICT_NOISE;
}

/* Rows that are too small to fail have a chance of their own, so as not to blunt the others. */
static void judge_all(struct comparison *comparison, const struct runs *runs)
{
    size_t rows[2] = {0};
    VECTOR_EACH (struct change, change, comparison->changes)
        rows[is_large(change)] += varies(runs, change);
    size_t freedom = noise_freedom(runs->count[SIDE_BEFORE], runs->count[SIDE_AFTER]);
    double limits[2];
    for (int i = 0; i < 2; i++)
        limits[i] = student_limit(FALSE_ALARM_CHANCE / (double)GREATER(rows[i], 1), freedom);
    VECTOR_EACH (struct change, change, comparison->changes)
        judge(change, runs, limits[is_large(change)]);
}

static void apply_gate(struct comparison *comparison, const struct runs *runs)
{
    /* A run that broke off looks faster. One that is always ended by a signal is like its peers. */
    unsigned unlike = runs->gaps & ~runs->common_gaps;
    if (!comparison->knows_noise)
        comparison->refusal = "it takes at least two runs a side to know the noise, and five are "
                              "better; 'acceltap check' can hold a single run to its counts";
    else if (runs->gaps & (GAP_DAMAGED | GAP_RUNNING))
        comparison->refusal = "a run is damaged or still running";
    else if (unlike & (GAP_UNCLEAN | GAP_FAILED))
        comparison->refusal = "some runs failed or were killed, and others did not";
    else if (unlike & (GAP_PAUSED | GAP_FILTERED | GAP_RANKS))
        comparison->refusal = "some runs were paused, filtered or lack a rank, and others not";
    else if (!comparison->changes.size)
        comparison->refusal = "the runs have none of these figures";
    VECTOR_EACH (struct change, change, comparison->changes) {
        change->fails =
            !comparison->refusal && change->verdict == VERDICT_MORE &&
            change->size >= change->floor &&
            (double)change->size > comparison->share * (double)change->median[SIDE_BEFORE];
        comparison->failures += change->fails;
    }
}

static int by_size(const void *one, const void *other)
{
    const struct change *a = one;
    const struct change *b = other;
    if (change_section(a) != change_section(b))
        return (int)change_section(a) - (int)change_section(b);
    if ((a->item->kind == KIND_STEP) != (b->item->kind == KIND_STEP))
        return a->item->kind == KIND_STEP ? -1 : 1;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    if (a->item->kind != b->item->kind)
        return (int)a->item->kind - (int)b->item->kind;
    return a->item != b->item ? strcmp(a->item->name, b->item->name)
                              : (int)a->metric - (int)b->metric;
}

void comparison_make(struct comparison *comparison, struct runs *runs)
{
    memcpy(comparison->runs, runs->count, sizeof(runs->count));
    comparison->knows_noise = runs->count[SIDE_BEFORE] > 1 && runs->count[SIDE_AFTER] > 1;
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        if (comparison->metrics >> metric & 1)
            list_changes(comparison, runs, (enum metric)metric);
    VECTOR_EACH (struct change, change, comparison->changes)
        change->verdict = change->size ? VERDICT_UNKNOWN : VERDICT_SAME;
    if (comparison->knows_noise)
        judge_all(comparison, runs);
    if (comparison->threshold)
        apply_gate(comparison, runs);
    if (comparison->changes.size)
        qsort(comparison->changes.data, VECTOR_COUNT(comparison->changes, struct change),
              sizeof(struct change), by_size);
}
