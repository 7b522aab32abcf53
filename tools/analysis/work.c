/* Finds a row's group by its numbers, and by name only the first time. */
#include "tools/analysis/work.h"

#include <search.h>
#include <stdlib.h>

#include "tools/command.h"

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

static NEVER_INLINE struct work_group *find(struct work_groups *groups, struct work_group wanted)
{
    struct work_group **node = must_have(tsearch(&wanted, &groups->tree, by_identity));
    if (*node == &wanted) {
        *node = must_have(malloc(sizeof(wanted)));
        **node = wanted;
        must(vector_append(&groups->all, node, sizeof(struct work_group *)));
    }
    return *node;
}

/* A row has a category only if the trace knows its function. */
struct work_group *work_group_of(struct work_groups *groups, const struct row *row,
                                 enum category category)
{
    uint64_t kernel = call_get(&row->call, FIELD_KERNEL, 0);
    uint64_t direction = call_get(&row->call, FIELD_DIRECTION, DIRECTION_NONE);
    direction =
        direction < DIRECTION_COUNT && category != CATEGORY_LAUNCH ? direction : DIRECTION_NONE;
    bool is_named = category == CATEGORY_LAUNCH && *trace_string(row->trace, kernel);
    size_t slot = is_named
                      ? kernel
                      : kernel_slots(row->trace) + row->call.function * DIRECTION_COUNT + direction;
    struct work_group **known = &groups->known[row->trace - groups->traces][slot];
    if (UNLIKELY(!*known))
        *known = find(groups, (struct work_group){.name = row_work_name(row),
                                                  .category = category,
                                                  .direction = (enum direction)direction});
    return *known;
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

void work_groups_sort(struct work_groups *groups)
{
    if (groups->all.size)
        qsort(groups->all.data, VECTOR_COUNT(groups->all, struct work_group *),
              sizeof(struct work_group *), by_rank);
}

static void free_group(void *item)
{
    struct work_group *group = item;
    distribution_free(&group->spans);
    distribution_free(&group->delays);
    free(group);
}

void work_groups_free(struct work_groups *groups)
{
    for (size_t i = 0; i < groups->trace_count; i++)
        free(groups->known[i]);
    free(groups->known);
    tdestroy(groups->tree, free_group);
    vector_free(&groups->all);
}
