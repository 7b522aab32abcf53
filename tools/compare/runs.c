/* Takes functions from the totals, and kernels and ranges from the rows. */
#include "tools/compare/runs.h"

#include <stdlib.h>

#include "dump/read/annotations.h"
#include "dump/read/totals.h"
#include "tools/base/messages.h"
#include "tools/compare/likeness.h"
#include "tools/input/unknown_calls.h"
#include "tools/stream/window.h"
#include "tools/views/by_step.h"
#include "tools/views/regions.h"
#include "tools/views/work.h"

static size_t values_size(const struct runs *runs)
{
    return METRIC_COUNT * (runs->count[SIDE_BEFORE] + runs->count[SIDE_AFTER]) * sizeof(uint64_t);
}

static struct item *item_for(struct runs *runs, enum item_kind kind, const char *name)
{
    struct item key = {.name = set_text(&runs->names, name), .kind = kind};
    struct item *item =
        set_at(&runs->items, &key, offsetof(struct item, is_on), sizeof(key) + values_size(runs));
    item->is_on[runs->read >= runs->count[SIDE_BEFORE]] = true;
    return item;
}

static uint64_t *current(const struct runs *runs, uint64_t *values, enum metric metric)
{
    return runs_values(runs, values, metric, SIDE_BEFORE) + runs->read;
}

static void add(struct runs *runs, struct item *item, enum metric metric, uint64_t value)
{
    *current(runs, item->values, metric) += value;
}

static void read_functions(struct runs *runs, const struct inputs *inputs)
{
    struct totals totals;
    must(totals_merge(&totals, inputs->traces, inputs->count));
    VECTOR_EACH (struct total, total, totals.items) {
        struct item *item = item_for(runs, KIND_FUNCTION, total->symbol);
        if (total->name != total->symbol)
            item->demangled = set_text(&runs->names, total->name);
        item->lacks_time |= total->counted_only > 0;
        for (int each = 0; each < METRIC_COUNT; each++) {
            enum metric metric = (enum metric)each;
            add(runs, item, metric, metric_of_total(total, metric));
            if (metric == METRIC_BYTES ? total->category == CATEGORY_MEMCPY : metric != METRIC_HOST)
                *current(runs, runs->wholes, metric) += metric_of_total(total, metric);
        }
    }
    totals_free(&totals);
}

static void read_wall(struct runs *runs, const struct inputs *inputs)
{
    uint64_t *recorded_ns = current(runs, runs->wholes, METRIC_HOST);
    for (size_t i = 0; i < inputs->count; i++)
        *recorded_ns = GREATER(*recorded_ns, inputs->traces[i].recorded_ns);
    add(runs, item_for(runs, KIND_RUN, "wall"), METRIC_HOST, inputs_length_ns(inputs));
}

static void add_kernels(struct runs *runs, const struct work_result *work)
{
    SET_EACH (const struct work_group, group, work->groups) {
        if (group->category != CATEGORY_LAUNCH)
            continue;
        struct item *item = item_for(runs, KIND_KERNEL, group->name);
        add(runs, item, METRIC_CALLS, group->calls);
        add(runs, item, METRIC_HOST, group->host_ns);
        add(runs, item, METRIC_DEVICE, group->spans.sum);
    }
}

static void add_ranges(struct runs *runs, const struct set *ranges)
{
    regions_warn(ranges, "range");
    SET_EACH (const struct region, range, *ranges) {
        struct item *item = item_for(runs, KIND_RANGE, range->name);
        add(runs, item, METRIC_HOST, range->total_ns);
        add(runs, item, METRIC_DEVICE, range->effort.device_ns);
        add(runs, item, METRIC_CALLS, range->effort.calls);
        add(runs, item, METRIC_BYTES, range->effort.bytes);
    }
}

/* Found steps that differ both in number and in launches may be different parts of the program. */
static void add_steps(struct runs *runs, const struct step_result *steps)
{
    const struct phases *phases = &steps->phases;
    if (!phases->steady_steps || !steps->durations.count)
        return;
    struct run_steps own = {steps->durations.count, steps->loop.launches};
    runs->steps = runs->runs_with_steps++ ? runs->steps : own;
    if (own.launches != runs->steps.launches &&
        2 * GREATER(own.count, runs->steps.count) > 3 * LESSER(own.count, runs->steps.count))
        runs->step_doubt = "the runs' steps are unlike; --step-mark NAME says what begins one";
    if (phases->is_host_only)
        runs->step_doubt = "a run's host may be ahead of its device; record it with --device-time";
    add(runs, item_for(runs, KIND_STEP, "per step"), METRIC_HOST, phases_step_ns(phases));
}

static int read_rows(struct runs *runs, const struct inputs *inputs)
{
    bool has_ranges =
        runs_can_compare(runs, KIND_RANGE, METRIC_CALLS) && inputs_sum(inputs, trace_range_count);
    struct analysis analysis;
    analysis_open(&analysis, inputs);
    analysis_want(&analysis, &work_analyzer, NULL);
    analysis_want(&analysis, &step_analyzer, NULL);
    if (has_ranges)
        analysis_want(&analysis, &range_analyzer, NULL);
    int error = analysis_run(&analysis);
    add_steps(runs, analysis_result(&analysis, &step_analyzer));
    add_kernels(runs, analysis_result(&analysis, &work_analyzer));
    if (has_ranges)
        add_ranges(runs, analysis_result(&analysis, &range_analyzer));
    analysis_close(&analysis);
    return error;
}

static void read_run(struct runs *runs, const char *path, const struct inputs *inputs)
{
    if (unknown_calls_exist(inputs)) {
        OUT_STRING(loss, 128);
        unknown_calls_describe(&loss, inputs);
        say("warning: %s %s, so its figures are lower bounds", path, out_string(&loss));
    }
    read_wall(runs, inputs);
    read_functions(runs, inputs);
    /* Whatever rules out kernels rules out ranges too. */
    int error = runs_can_compare(runs, KIND_KERNEL, METRIC_CALLS) ? read_rows(runs, inputs) : 0;
    if (error)
        die("cannot read the calls in %s: %s", path, error_words(error));
    runs->read++;
}

static bool has_other_kernels(const struct runs *runs)
{
    bool has_any[SIDE_COUNT] = {false};
    VECTOR_EACH (struct item *, item, runs->items.items) {
        if ((*item)->kind != KIND_KERNEL)
            continue;
        if ((*item)->is_on[SIDE_BEFORE] && (*item)->is_on[SIDE_AFTER])
            return false;
        has_any[(*item)->is_on[SIDE_AFTER]] = true;
    }
    return has_any[SIDE_BEFORE] && has_any[SIDE_AFTER];
}

void runs_read(struct runs *runs, const struct vector paths[SIDE_COUNT], bool merges_all,
               const struct window_flags *window)
{
    *runs = (struct runs){.count = {VECTOR_COUNT(paths[SIDE_BEFORE], char *),
                                    VECTOR_COUNT(paths[SIDE_AFTER], char *)},
                          .common_gaps = ~0U};
    runs->wholes = must_have(calloc(1, values_size(runs)));
    struct likeness likeness = {0};
    for (int side = 0; side < SIDE_COUNT; side++)
        VECTOR_EACH (char *, path, paths[side]) {
            struct inputs inputs;
            inputs_open(&inputs, (char *[]){*path, NULL}, merges_all);
            if (!likeness_add(&likeness, side, *path, &inputs))
                runs->gaps |= GAP_NO_DEVICE_TIME;
            unsigned gaps = gaps_find(&inputs);
            window_apply(&inputs, window);
            runs->gaps |= gaps;
            runs->common_gaps &= gaps;
            read_run(runs, *path, &inputs);
            inputs_free(&inputs);
        }
    vector_free(&likeness.seen);
    if (runs->runs_with_steps && !runs_can_compare(runs, KIND_STEP, METRIC_HOST))
        say("the time per step is left out: %s",
            runs->step_doubt ? runs->step_doubt : "not every run has a steady state");
    if (runs_can_compare(runs, KIND_KERNEL, METRIC_CALLS) && has_other_kernels(runs))
        say("warning: the two sides have no kernel in common, as if they were different programs");
}

void runs_free(struct runs *runs)
{
    set_free(&runs->names);
    set_free(&runs->items);
    free(runs->wholes);
}

bool runs_can_compare(const struct runs *runs, enum item_kind kind, enum metric metric)
{
    if (kind == KIND_STEP)
        return runs->runs_with_steps == runs->read && !runs->step_doubt;
    bool is_from_rows = kind == KIND_KERNEL || kind == KIND_RANGE;
    unsigned gaps =
        (is_from_rows ? GAPS_IN_ROWS : 0) | (kind == KIND_RANGE ? GAP_DROPPED_RANGES : 0);
    if (metric == METRIC_DEVICE)
        gaps |= GAP_NO_DEVICE_TIME | (is_from_rows ? GAP_DROPPED_SPANS : 0);
    return !(gaps & runs->gaps);
}
