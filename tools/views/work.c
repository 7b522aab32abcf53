/* Finds a row's group by its numbers, and by name only the first time. */
#include "tools/views/work.h"

#include <stdlib.h>

#include "tools/base/messages.h"
#include "tools/base/named.h"

static size_t kernel_slots(const struct trace *trace)
{
    return VECTOR_COUNT(trace->strings, uint32_t);
}

void work_groups_init(struct work_groups *groups, const struct inputs *inputs)
{
    *groups = (struct work_groups){.traces = inputs->traces, .trace_count = inputs->count};
    groups->known = must_have(calloc(inputs->count, sizeof(*groups->known)));
    for (size_t i = 0; i < inputs->count; i++) {
        const struct trace *trace = &inputs->traces[i];
        size_t slots = kernel_slots(trace) + 1 +
                       VECTOR_COUNT(trace->functions, struct trace_function) * DIRECTION_COUNT;
        groups->known[i] = must_have(calloc(slots, sizeof(struct work_group *)));
    }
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

static NEVER_INLINE struct work_group *find(struct work_groups *groups, const struct row *row,
                                            enum category category, enum direction direction)
{
    struct work_group *group = named_at(&groups->all, row_work_name(row),
                                        category * DIRECTION_COUNT + direction, sizeof(*group));
    group->category = category;
    group->direction = direction;
    return group;
}

/* A row has a category only if the trace knows its function. */
struct work_group *work_group_of(struct work_groups *groups, const struct row *row,
                                 enum category category)
{
    struct work_group **known = groups->known[row->trace - groups->traces];
    uint64_t kernel = category == CATEGORY_LAUNCH ? call_get(&row->call, FIELD_KERNEL, 0) : 0;
    if (kernel < kernel_slots(row->trace) && known[kernel])
        return known[kernel];
    uint64_t direction = call_get(&row->call, FIELD_DIRECTION, DIRECTION_NONE);
    direction =
        direction < DIRECTION_COUNT && category != CATEGORY_LAUNCH ? direction : DIRECTION_NONE;
    known += *trace_string(row->trace, kernel)
                 ? kernel
                 : kernel_slots(row->trace) + row->call.function * DIRECTION_COUNT + direction;
    if (UNLIKELY(!*known))
        *known = find(groups, row, category, (enum direction)direction);
    return *known;
}

static void add_span(struct work_group *group, const struct work_share *share)
{
    group->timed_bytes += share->bytes;
    distribution_add(&group->spans, share->ns);
    if (group->category == CATEGORY_LAUNCH)
        distribution_add(&group->delays, share->delay_ns);
}

void work_groups_add_batch(struct work_groups *groups)
{
    struct work_share *spans_end = groups->batch;
    for (struct work_share *share = groups->batch; share < groups->batch + groups->batched;
         share++) {
        struct work_group *group = share->group;
        if (share->is_span) {
            distribution_prefetch(&group->spans, share->ns);
            distribution_prefetch(&group->delays, share->delay_ns);
            *spans_end++ = *share;
        } else {
            group->calls++;
            group->host_ns += share->ns;
            group->bytes += share->bytes;
        }
    }
    for (const struct work_share *share = groups->batch; share < spans_end; share++)
        add_span(share->group, share);
    groups->batched = 0;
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

void work_groups_finish(struct work_groups *groups)
{
    work_groups_add_batch(groups);
    struct vector *all = &groups->all.items;
    if (all->size)
        qsort(all->data, VECTOR_COUNT(*all, void *), sizeof(void *), by_rank);
}

void work_groups_free(struct work_groups *groups)
{
    for (size_t i = 0; i < groups->trace_count; i++)
        free(groups->known[i]);
    free(groups->known);
    WORK_GROUPS_EACH (group, *groups) {
        distribution_free(&group->spans);
        distribution_free(&group->delays);
    }
    set_free(&groups->all);
}
