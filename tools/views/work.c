/* Sums by the stream's numbers, and finds each group by its name only when parts are merged. */
#include "tools/views/work.h"

#include <stdlib.h>

#include "tools/stream/replays.h"

struct numbered_cause {
    uint32_t waiter;
    uint32_t work; /* or 0 */
    const struct trace *trace;
    uint64_t stack;
    uint64_t ns;
};

struct call_sums {
    uint64_t calls;
    uint64_t executions;
    uint64_t host_ns;
    uint64_t bytes;
    uint64_t waiting_ns;
};

struct span_sums {
    uint64_t bytes;
    struct distribution durations;
    struct distribution delays;
};

/* Number 0 takes the spans that count for nothing. */
struct work_state {
    struct vector calls;
    struct vector spans;
    struct set causes;
    struct replays replays;
    uint64_t unknown_executions;
    struct span_sources sources;
};

static void add_cause(struct work_state *state, struct numbered_cause cause)
{
    struct numbered_cause *known = set_numbered(
        &state->causes, (uint64_t)cause.waiter << 32 | (cause.work ? cause.work : cause.stack),
        (uintptr_t)cause.trace, sizeof(cause));
    cause.ns += known->ns;
    *known = cause;
}

static void add_waiting(struct work_state *state, const struct operation *call)
{
    VECTOR_AT(state->calls, struct call_sums, call->work)->waiting_ns += call->waiting_ns;
    if (call->marks & MARK_HELD_UP)
        return;
    if (call->waited_for)
        add_cause(state,
                  (struct numbered_cause){call->work, call->waited_for, .ns = call->waiting_ns});
    add_cause(state, (struct numbered_cause){call->work, 0, operation_trace(call), call->stack,
                                             call->waiting_ns});
}

ALWAYS_INLINE void count_sources(struct span_sources *sources, const struct operation *call)
{
    bool has_events = operation_has_events(call);
    bool is_kernel = has_events && call->function->category == CATEGORY_LAUNCH;
    sources->traced += call->spans->is_traced ? call->span_count : 0;
    sources->by_events += has_events;
    sources->kernels_by_events += is_kernel;
    sources->kernels_by_events_ns += is_kernel ? call->device_ns : 0;
}

static bool see(const struct task *task, const struct batch *batch)
{
    struct work_state *state = task->state;
    BATCH_EACH (call, batch) {
        if (call->marks & MARK_COUNTS) {
            struct call_sums *sums = VECTOR_AT(state->calls, struct call_sums, call->work);
            sums->calls++;
            sums->host_ns += call->duration_ns;
            sums->bytes += call->bytes;
            sums->executions += call->list != 0;
            state->unknown_executions += call->flags & FLAG_EXECUTES && !call->list;
            replays_see(&state->replays, call);
        }
        if (call->span_count)
            count_sources(&state->sources, call);
        if (call->waiting_ns && call->work)
            add_waiting(state, call);
    }
    VECTOR_EACH (const struct device_span, span, batch->spans) {
        struct span_sums *sums = VECTOR_AT(state->spans, struct span_sums, span->name);
        sums->bytes += span->work[0] - (span->work[0] != 0);
        distribution_add(&sums->durations, span->duration_ns);
        distribution_add(&sums->delays, span->delay_ns);
    }
    return true;
}

static struct work_group *group_named(struct work_result *result, const struct work_name *name)
{
    struct work_group *group =
        set_named(&result->groups, name->name, name->category * DIRECTION_COUNT + name->direction,
                  sizeof(*group));
    group->category = name->category;
    group->direction = name->direction;
    return group;
}

static struct work_group *group_for(struct work_result *result, const struct part *part,
                                    uint32_t number)
{
    return group_named(result, part_work_name(part, number));
}

static void add_replayed(void *result, const struct replayed *replayed)
{
    const struct work_item *item = replayed->item;
    struct work_group *group =
        group_named(result, &(struct work_name){replayed_name(replayed->process->trace, item),
                                                (enum category)item->category,
                                                (enum direction)item->direction, 0});
    group->calls += replayed->runs;
    group->replayed += replayed->runs;
    group->bytes += replayed->runs * (item->bytes_plus_one - (item->bytes_plus_one != 0));
}

static void merge_sources(struct span_sources *sum, const struct span_sources *more)
{
    sum->traced += more->traced;
    sum->by_events += more->by_events;
    sum->kernels_by_events += more->kernels_by_events;
    sum->kernels_by_events_ns += more->kernels_by_events_ns;
}

static void merge(const struct task *task, void *whole)
{
    struct work_state *state = task->state;
    struct work_result *result = whole;
    replays_finish(&state->replays, task->part, add_replayed, result);
    result->unknown_executions += state->unknown_executions;
    merge_sources(&result->sources, &state->sources);
    for (uint32_t number = 1; number < VECTOR_COUNT(state->calls, struct call_sums); number++) {
        const struct call_sums *own = VECTOR_ITEMS(state->calls, struct call_sums) + number;
        struct work_group *group = group_for(result, task->part, number);
        group->calls += own->calls;
        group->executions += own->executions;
        group->host_ns += own->host_ns;
        group->bytes += own->bytes;
        group->waiting_ns += own->waiting_ns;
    }
    for (uint32_t number = 0; number < VECTOR_COUNT(state->spans, struct span_sums); number++) {
        struct span_sums *own = VECTOR_ITEMS(state->spans, struct span_sums) + number;
        struct work_group *group = number ? group_for(result, task->part, number) : NULL;
        if (group) {
            result->has_spans |= own->durations.count > 0;
            group->timed_bytes += own->bytes;
            distribution_merge(&group->spans, &own->durations);
            distribution_merge(&group->delays, &own->delays);
        }
        distribution_free(&own->durations);
        distribution_free(&own->delays);
    }
    SET_EACH (struct numbered_cause, own, state->causes) {
        struct cause key = {group_for(result, task->part, own->waiter),
                            own->work ? group_for(result, task->part, own->work) : NULL, own->trace,
                            own->stack, 0};
        struct cause *cause =
            set_at(&result->causes, &key, offsetof(struct cause, ns), sizeof(key));
        const struct cause **largest =
            cause->work ? &key.waiter->waited_for : &key.waiter->waited_at;
        cause->ns += own->ns;
        *largest = *largest && (*largest)->ns >= cause->ns ? *largest : cause;
    }
    vector_free(&state->calls);
    vector_free(&state->spans);
    set_free(&state->causes);
}

static int by_identity(const void *one, const void *other)
{
    const struct work_group *a = one;
    const struct work_group *b = other;
    if (a->category != b->category)
        return a->category < b->category ? -1 : 1;
    int order = strcmp(a->name, b->name);
    return order ? order : (int)a->direction - (int)b->direction;
}

static int by_rank(const void *one, const void *other)
{
    const struct work_group *a = *(struct work_group *const *)one;
    const struct work_group *b = *(struct work_group *const *)other;
    if ((a->category == CATEGORY_LAUNCH) != (b->category == CATEGORY_LAUNCH))
        return a->category == CATEGORY_LAUNCH ? -1 : 1;
    if (a->spans.sum != b->spans.sum)
        return a->spans.sum > b->spans.sum ? -1 : 1;
    if (a->category == CATEGORY_LAUNCH && a->calls != b->calls)
        return a->calls > b->calls ? -1 : 1;
    return a->host_ns == b->host_ns ? by_identity(a, b) : a->host_ns > b->host_ns ? -1 : 1;
}

static void finish(const struct analysis *analysis, void *whole)
{
    struct work_result *result = whole;
    struct set *groups = &result->groups;
    SET_EACH (struct work_group, group, *groups) {
        result->has_whole_lists |= group->executions && group->spans.count;
        if (!group->executions || group->spans.count)
            continue;
        group->calls -= group->executions;
        group->category = group->calls ? group->category : CATEGORY_OTHER;
    }
    if (set_count(groups))
        qsort(groups->items.data, set_count(groups), sizeof(void *), by_rank);
}

static void release(void *whole)
{
    struct work_result *result = whole;
    SET_EACH (struct work_group, group, result->groups) {
        distribution_free(&group->spans);
        distribution_free(&group->delays);
    }
    set_free(&result->groups);
    set_free(&result->causes);
}

const struct analyzer work_analyzer = {
    NEEDS_WAITS, GROUP_NONE,     sizeof(struct work_state), sizeof(struct work_result),
    .see = see,  .merge = merge, .finish = finish,          .release = release};
