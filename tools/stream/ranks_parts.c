/* Orders the traces by host and rank. */
#include "tools/stream/ranks_parts.h"

#include <stdlib.h>

#include "tools/base/messages.h"
#include "tools/base/progress.h"
#include "tools/ranks/ranks.h"

static int by_host_and_rank(const void *one, const void *other)
{
    const struct process *a = &((const struct trace *)one)->process;
    const struct process *b = &((const struct trace *)other)->process;
    int order = strcmp(a->host, b->host);
    return order ? order : (a->rank > b->rank) - (a->rank < b->rank);
}

void rank_parts_open(struct rank_parts *parts, const struct inputs *inputs)
{
    size_t count = inputs->count;
    struct trace *traces = must_have(calloc(count, sizeof(*traces)));
    memcpy(traces, inputs->traces, count * sizeof(*traces));
    *parts = (struct rank_parts){{traces, .count = count},
                                 .places = must_have(calloc(count, sizeof(size_t)))};
    if (!ranks_are_several(inputs))
        return;
    qsort(traces, count, sizeof(*traces), by_host_and_rank);
    for (size_t i = 0; i < count; i++) {
        bool has_rank = traces[i].process.rank != NOT_KNOWN;
        parts->ranks += has_rank && (!i || by_host_and_rank(&traces[i - 1], &traces[i]));
        parts->places[i] = has_rank ? parts->ranks - 1 : count;
        parts->by_host |= traces[i].spans;
    }
}

bool rank_parts_next(struct rank_parts *parts, struct rank_part *part)
{
    const struct trace *traces = parts->inputs.traces;
    size_t first = parts->next;
    size_t *end = &parts->next;
    while (*end < parts->inputs.count &&
           (!parts->ranks ||
            (parts->by_host ? strcmp(traces[first].process.host, traces[*end].process.host)
                            : by_host_and_rank(&traces[first], &traces[*end])) == 0))
        ++*end;
    *part = (struct rank_part){traces + first, parts->places + first, *end - first,
                               .is_all = *end - first == parts->inputs.count};
    if (!part->is_all)
        progress_show(part->count ? "reading ranks" : NULL, first, parts->inputs.count);
    return part->count;
}

void rank_parts_close(struct rank_parts *parts)
{
    free(parts->places);
}
