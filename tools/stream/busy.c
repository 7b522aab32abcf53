/* No span starts before its call, so whatever has ended by the present row can be summed for good.
 */
#include "tools/stream/busy.h"

#include <stdlib.h>

#include "dump/base/sort.h"
#include "tools/base/messages.h"

#define MERGE_BATCH 4096

void busy_init(struct devices_busy *busy, const struct inputs *inputs)
{
    *busy = (struct devices_busy){.traces = inputs->traces, .trace_count = inputs->count};
    recorded_open(&busy->recorded, inputs);
    busy->queues = must_have(calloc(inputs->count, sizeof(struct device_queue *)));
}

static bool is_same(const struct device_use *use, const struct device *device, const char *host)
{
    const struct device *known = &use->device;
    if (strcmp(use->host, host) != 0)
        return false;
    if (*known->uuid && *device->uuid)
        return strcmp(known->uuid, device->uuid) == 0;
    if (*known->bus && *device->bus)
        return strcmp(known->bus, device->bus) == 0;
    return known->ordinal == device->ordinal && strcmp(known->api, device->api) == 0;
}

static struct device_use *use_of(struct devices_busy *busy, const struct trace *trace, uint32_t api,
                                 uint64_t ordinal)
{
    struct device device = trace_device(trace, trace_text(trace, api), ordinal);
    VECTOR_EACH (struct pair, item, busy->uses)
        if (is_same((struct device_use *)item->value, &device, trace->process.host))
            return (struct device_use *)item->value;
    struct device_use *use = must_have(malloc(sizeof(*use)));
    *use = (struct device_use){.recorded = &busy->recorded,
                               .device = device,
                               .host = trace->process.host,
                               .first_ns = UINT64_MAX};
    must(pairs_add(&busy->uses, 0, (uintptr_t)use));
    return use;
}

static struct device_queue *find_queue(struct devices_busy *busy, const struct trace *trace,
                                       uint32_t api, uint64_t ordinal)
{
    char wanted[DEVICE_API_SIZE];
    device_api(wanted, trace_text(trace, api));
    struct device_queue **first = &busy->queues[trace - busy->traces];
    for (struct device_queue *queue = *first; queue; queue = queue->next)
        if (queue->ordinal == ordinal && strcmp(queue->api, wanted) == 0)
            return queue;
    struct device_queue *queue = must_have(calloc(1, sizeof(*queue)));
    memcpy(queue->api, wanted, sizeof(wanted));
    queue->ordinal = ordinal;
    queue->use = use_of(busy, trace, api, ordinal);
    queue->next = *first;
    return *first = queue;
}

struct device_queue *busy_queue_of(struct devices_busy *busy, const struct row *row)
{
    uint64_t ordinal = call_get(&row->call, FIELD_DEVICE, DEVICE_LIMIT);
    if (ordinal >= DEVICE_LIMIT)
        return NULL;
    uint64_t key =
        ((uint64_t)(row->trace - busy->traces) * DEVICE_LIMIT + ordinal) * FUNCTION_LIMIT +
        row->call.function;
    struct recent_queue *recent = &busy->recent[slot_of(key, RECENT_QUEUE_BITS)];
    if (UNLIKELY(recent->key != key || !recent->queue))
        *recent = (struct recent_queue){
            key, find_queue(busy, row->trace, trace_function(row->trace, row->call.function).api,
                            ordinal)};
    return recent->queue;
}

static void merge(struct device_use *use, uint64_t now_ns)
{
    must(pairs_sort_vector(&use->spans));
    struct pair *spans = VECTOR_ITEMS(use->spans, struct pair);
    size_t count = VECTOR_COUNT(use->spans, struct pair);
    use->kept = 0;
    for (size_t i = 0; i < count;) {
        struct pair joined = spans[i];
        for (; i < count && spans[i].key <= joined.value; i++)
            joined.value = GREATER(joined.value, spans[i].value);
        if (joined.value <= now_ns)
            use->busy_ns += joined.value - joined.key;
        else
            spans[use->kept++] = joined;
    }
    use->spans.size = use->kept * sizeof(*spans);
}

void busy_add(struct device_queue *queue, const struct timed_row *timed, const void *group)
{
    uint64_t end_ns = GREATER(timed->span_start_ns + timed->span_ns, timed->span_start_ns);
    if (queue->end_ns <= timed->row->start_ns || timed->span_ns > queue->longest_ns) {
        queue->longest = group;
        queue->longest_ns = timed->span_ns;
    }
    queue->end_ns = GREATER(queue->end_ns, end_ns);

    struct device_use *use = queue->use;
    use->operations++;
    uint64_t start_ns = recorded_until(use->recorded, timed->span_start_ns);
    end_ns = recorded_until(use->recorded, end_ns);
    use->first_ns = LESSER(use->first_ns, start_ns);
    use->last_ns = GREATER(use->last_ns, end_ns);
    must(pairs_add(&use->spans, start_ns, end_ns));
    if (VECTOR_COUNT(use->spans, struct pair) >= 2 * use->kept + MERGE_BATCH)
        merge(use, recorded_until(use->recorded, timed->row->start_ns));
}

void busy_finish(struct devices_busy *busy)
{
    VECTOR_EACH (struct pair, item, busy->uses) {
        struct device_use *use = (struct device_use *)item->value;
        merge(use, UINT64_MAX);
        item->key = ~use->busy_ns;
    }
    must(pairs_sort_vector(&busy->uses));
}

void busy_free(struct devices_busy *busy)
{
    for (size_t i = 0; i < busy->trace_count; i++) {
        for (struct device_queue *queue = busy->queues[i], *next; queue; queue = next) {
            next = queue->next;
            free(queue);
        }
    }
    free(busy->queues);
    VECTOR_EACH (struct pair, item, busy->uses) {
        vector_free(&((struct device_use *)item->value)->spans);
        free((void *)item->value);
    }
    vector_free(&busy->uses);
    recorded_free(&busy->recorded);
}
