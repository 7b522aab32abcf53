/* Sums by the stream's numbers, and finds each group by its name only when parts are merged. */
#include "tools/views/work.h"

#include <stdlib.h>

/* Among 100,000 kernels each row misses the cache, so groups are fetched this far ahead. */
#define AHEAD 8

struct numbered_cause {
    uint32_t waiter;
    uint32_t work; /* or 0 */
    const struct trace *trace;
    uint64_t stack;
    uint64_t ns;
};

struct work_state {
    struct vector groups; /* by number; 0 takes the calls that do not count */
    struct set causes;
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
    VECTOR_AT(state->groups, struct work_group, call->work)->waiting_ns += call->waiting_ns;
    add_cause(state, (struct numbered_cause){call->work, call->waited_for, .ns = call->waiting_ns});
    add_cause(state, (struct numbered_cause){call->work, 0, operation_trace(call), call->stack,
                                             call->waiting_ns});
}

static void add_spans(struct work_state *state, const struct batch *batch)
{
    struct work_group *groups = VECTOR_ITEMS(state->groups, struct work_group);
    const struct device_span *spans = VECTOR_ITEMS(batch->spans, struct device_span);
    size_t count = VECTOR_COUNT(batch->spans, struct device_span);
    for (size_t i = 0; i < count; i++) {
        struct work_group *group = &groups[spans[i].name];
        if (i + AHEAD < count)
            __builtin_prefetch(&groups[spans[i + AHEAD].name].spans);
        group->timed_bytes += spans[i].work[0] - (spans[i].work[0] != 0);
        distribution_add(&group->spans, spans[i].duration_ns);
        distribution_add(&group->delays, spans[i].delay_ns);
    }
}

static bool see(const struct task *task, const struct batch *batch)
{
    struct work_state *state = task->state;
    BATCH_EACH (call, batch) {
        struct work_group *group =
            VECTOR_AT(state->groups, struct work_group, call->marks & MARK_COUNTS ? call->work : 0);
        group->calls++;
        group->host_ns += call->duration_ns;
        group->bytes += call->bytes;
        if (call->waiting_ns)
            add_waiting(state, call);
    }
    add_spans(state, batch);
    return true;
}

static struct work_group *group_for(struct work_result *result, const struct part *part,
                                    uint32_t number)
{
    const struct work_name *name = part_work_name(part, number);
    struct work_group *group =
        set_named(&result->groups, name->name, name->category * DIRECTION_COUNT + name->direction,
                  sizeof(*group));
    group->category = name->category;
    group->direction = name->direction;
    return group;
}

static void merge(const struct task *task, void *whole)
{
    struct work_state *state = task->state;
    struct work_result *result = whole;
    for (uint32_t number = 0; number < VECTOR_COUNT(state->groups, struct work_group); number++) {
        struct work_group *own = VECTOR_ITEMS(state->groups, struct work_group) + number;
        if (!number) {
            distribution_free(&own->spans);
            distribution_free(&own->delays);
            continue;
        }
        struct work_group *group = group_for(result, task->part, number);
        group->calls += own->calls;
        group->host_ns += own->host_ns;
        group->bytes += own->bytes;
        group->waiting_ns += own->waiting_ns;
        group->timed_bytes += own->timed_bytes;
        result->has_spans |= own->spans.count > 0;
        distribution_merge(&group->spans, &own->spans);
        distribution_merge(&group->delays, &own->delays);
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
    vector_free(&state->groups);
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
    struct set *groups = &((struct work_result *)whole)->groups;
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
