/* Reads the first steps for where the warm-up ends, and the last ones for where the loop does. */
#include "tools/stream/follower.h"
#include "tools/stream/loop.h"
#include "tools/stream/steps.h"
#include "tools/stream/stretch.h"

/* The look at the head ends when it has seen any of these numbers of both steps and calls. */
static const struct {
    uint64_t steps;
    uint64_t calls;
} enough[] = {{256, 0}, {48, 8000}, {16, 100000}};

/* The warm-up is over when this many steps in a row are usual. */
#define USUAL_RUN 3

/* All that a look has seen before some instant. */
struct tally_so_far {
    uint64_t calls;
    uint64_t weight; /* of the launches */
    uint64_t setups; /* builds, allocations and captured work */
};

struct seen_step {
    uint64_t start_ns;
    uint64_t duration_ns;
    struct tally_so_far before;
    struct tally_so_far own;
};

struct look {
    const struct loop *loop;
    const char *mark;
    bool is_of_head;
    struct steps steps;
    struct tally_so_far now;
    struct tally_so_far at_step; /* when the one that is open began */
    struct vector seen;          /* struct seen_step; of the tail, only the last */
    uint64_t count;
    bool reaches_end;
};

static struct tally_so_far tally_since(struct tally_so_far now, struct tally_so_far then)
{
    return (struct tally_so_far){now.calls - then.calls, now.weight - then.weight,
                                 now.setups - then.setups};
}

static void take_step(void *context, const struct step *step)
{
    struct look *look = context;
    *VECTOR_AT(look->seen, struct seen_step, look->is_of_head ? look->count : 0) =
        (struct seen_step){step->start_ns, step->duration_ns, look->at_step,
                           tally_since(look->now, look->at_step)};
    look->count++;
}

static struct look *look_of(const struct task *task)
{
    return *(struct look *const *)task->options;
}

static void start(const struct task *task)
{
    struct look *look = look_of(task);
    task->part->processes->loop = *look->loop;
    steps_open(&look->steps, task->part, (struct step_names){{look->mark}}, take_step, look);
}

static bool see_call(void *state, const struct operation *call)
{
    struct look *look = state;
    if (steps_see_call(&look->steps, call))
        look->at_step = look->now;
    look->now.calls += call->id != 0;
    if (beat_of(call) == BEAT_LAUNCH)
        look->now.weight += call->flags & FLAG_EXECUTES ? GRAPH_WEIGHT : 1;
    look->now.setups += call->function->role == ROLE_BUILD ||
                        call->function->role == ROLE_ALLOCATE || call->flags & FLAG_DEFERRED;
    return true;
}

static bool see_event(void *state, const struct scope_event *event)
{
    struct look *look = state;
    if (steps_see_event(&look->steps, event))
        look->at_step = look->now;
    return true;
}

static bool see(const struct task *task, const struct batch *batch)
{
    struct look *look = look_of(task);
    batch_each(batch, look, see_call, see_event);
    look->reaches_end = batch->is_last;
    for (size_t i = 0; look->is_of_head && i < COUNT_OF(enough); i++)
        if (look->count >= enough[i].steps && look->now.calls >= enough[i].calls)
            return false;
    return true;
}

static void merge(const struct task *task, void *unused)
{
    steps_close(&look_of(task)->steps);
}

static void look_from(struct look *look, const struct trace *trace, uint64_t from_ns)
{
    static const struct analyzer analyzer = {STEPS_NEED,     GROUP_NONE, 1,
                                             .start = start, .see = see, .merge = merge};
    stretch_read(trace, from_ns, &analyzer, &look);
}

enum { FIGURE_TIME, FIGURE_WEIGHT, FIGURE_SETUPS, FIGURE_COUNT };

static uint64_t figure_of(const struct seen_step *step, int figure)
{
    return (uint64_t[]){step->duration_ns, step->own.weight, step->own.setups}[figure];
}

/* What is usual is taken from the quartiles of the later half. */
static size_t count_warm_up(const struct seen_step *steps, size_t count)
{
    uint64_t low[FIGURE_COUNT];
    uint64_t high[FIGURE_COUNT];
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        struct vector values = {0};
        for (size_t i = count / 2; i < count; i++)
            must(pairs_add(&values, figure_of(&steps[i], figure), 0));
        must(pairs_sort_vector(&values));
        size_t last = VECTOR_COUNT(values, struct pair) - 1;
        low[figure] = VECTOR_ITEMS(values, struct pair)[last / 4].key;
        high[figure] = VECTOR_ITEMS(values, struct pair)[last - last / 4].key;
        vector_free(&values);
    }
    size_t warm_up = 0;
    for (size_t i = 0; i < count / 2 + 1 && i < warm_up + USUAL_RUN; i++) {
        const struct seen_step *step = &steps[i];
        if (step->duration_ns / 3 > high[FIGURE_TIME] / 2 ||
            step->own.setups > high[FIGURE_SETUPS] ||
            step->own.weight > high[FIGURE_WEIGHT] + high[FIGURE_WEIGHT] / 8 ||
            step->own.weight < low[FIGURE_WEIGHT] - low[FIGURE_WEIGHT] / 8)
            warm_up = i + 1;
    }
    return warm_up;
}

/* The first step that a look from the middle sees may be false, so it takes two. */
static void look_at_tail(struct look *tail, const struct trace *trace, uint64_t step_calls)
{
    uint64_t from_ns = UINT64_MAX;
    for (uint64_t rows = 4 * step_calls + 1024; tail->count < 2 && from_ns; rows *= 4) {
        vector_free(&tail->seen);
        *tail = (struct look){.loop = tail->loop, .mark = tail->mark};
        from_ns = stretch_before_end(trace, rows);
        look_from(tail, trace, from_ns);
    }
}

/* Returns whether the steps hold most of the launches. */
static bool settle(struct traced_process *process, const struct look *head, struct look *tail)
{
    const struct seen_step *steps = VECTOR_ITEMS(head->seen, struct seen_step);
    size_t whole = head->count - 1; /* the last has no sure end */
    const struct seen_step *first = &steps[count_warm_up(steps, whole)];
    const struct seen_step *last = &steps[whole];
    uint64_t count = (uint64_t)(last - first);
    struct tally_so_far inside = tally_since(last->before, first->before);
    struct tally_so_far after = tally_since(head->now, last->before);
    uint64_t step_weight = inside.weight / GREATER(count, 1);
    if (!head->reaches_end && count) {
        look_at_tail(tail, process->trace, inside.calls / count);
        last = tail->count ? VECTOR_ITEMS(tail->seen, struct seen_step) : last;
        after = tail->count ? tally_since(tail->now, last->before) : after;
        uint64_t rows = process->trace->rows;
        double scale = inside.calls
                           ? (double)(rows - LESSER(first->before.calls + after.calls, rows)) /
                                 (double)inside.calls
                           : 1;
        count = (uint64_t)((double)count * scale + 0.5);
        inside.weight = (uint64_t)((double)inside.weight * scale);
    }
    uint64_t in_steps = first->before.weight - steps->before.weight + inside.weight + step_weight;
    uint64_t outside = steps->before.weight + after.weight - LESSER(step_weight, after.weight);
    if (in_steps < (process->loop.marker.kind ? 2 : 1) * outside)
        return false;
    if (count && last->start_ns > first->start_ns) {
        process->steady_start_ns = process->offset_ns + first->start_ns;
        process->steady_end_ns = process->offset_ns + last->start_ns;
        process->steady_steps = count;
    }
    return true;
}

void steady_state_find(struct traced_process *process, const char *mark)
{
    const struct trace *trace = process->trace;
    struct annotation_counts counts = annotations_count(trace);
    bool is_marked = mark || *trace->process.step_mark || counts.has_told_steps ||
                     (counts.steps && counts.models);
    if (!is_marked)
        process->loop = loop_find(trace);
    /* With one execution in each step, the numbers stay those that the recorder goes by. */
    if (counts.steps && !process->loop.voids_executions) {
        is_marked = true;
        process->loop = (struct loop){0};
    }
    if (!is_marked && !process->loop.marker.kind)
        return;
    struct look head = {&process->loop, mark, .is_of_head = true};
    struct look tail = {&process->loop, mark, .is_of_head = false};
    look_from(&head, trace, 0);
    if (head.count < 3 || !settle(process, &head, &tail))
        process->loop = (struct loop){.voids_executions = process->loop.voids_executions};
    vector_free(&head.seen);
    vector_free(&tail.seen);
}
