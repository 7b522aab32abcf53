/* Gives spans their devices, and finds how long a blocking call waited for earlier work. */
#include "tools/stream/stages.h"

/* What one process has asked of one device so far. */
struct device_queue {
    uint32_t device;
    uint32_t longest; /* the longest work since the device last caught up */
    uint64_t longest_ns;
    uint64_t end_ns; /* when all of it is done */
};

static COLD uint32_t number_device(struct part *part, const struct operation *operation)
{
    const struct trace *trace = operation_trace(operation);
    struct host_device own = {trace->process.host,
                              trace_device(trace, operation->function->api, operation->device)};
    uint32_t number = 1;
    VECTOR_EACH (struct host_device, known, part->devices) {
        if (host_device_is_same(known, &own))
            return number;
        number++;
    }
    *VECTOR_ADD(part->devices, struct host_device) = own;
    return number;
}

/*
 * A call has waited if its own work, or else all earlier work, came to an end inside it. The event
 * that ends a span follows the call, so a copy that may block need only have begun its work.
 */
ALWAYS_INLINE uint64_t time_waiting(const struct operation *operation,
                                    const struct device_queue *queue)
{
    /* An allocation that is filled from the host is on no stream, and so waits for none. */
    if (!operation->span_count && (operation->marks & MARK_HAS_INNER ||
                                   (operation->direction && operation->stream == NO_ORDINAL)))
        return 0;
    uint64_t own_ns = operation->span_count ? operation->spans->start_ns : queue->end_ns;
    if (own_ns + (operation_may_block(operation) ? 0 : operation->device_ns) >
        operation->start_ns + operation->duration_ns)
        return 0;
    return GREATER(LESSER(own_ns, queue->end_ns), operation->start_ns) - operation->start_ns;
}

ALWAYS_INLINE void add_span(struct device_queue *queue, const struct operation *operation,
                            struct device_span *span)
{
    span->device = queue->device;
    bool is_longest = queue->end_ns <= operation->start_ns || span->duration_ns > queue->longest_ns;
    queue->longest = is_longest ? span->name : queue->longest;
    queue->longest_ns = is_longest ? span->duration_ns : queue->longest_ns;
    queue->end_ns = GREATER(queue->end_ns, span->start_ns + span->duration_ns);
}

void waits_resolve(struct waits *waits, struct batch *batch)
{
    if (!batch->spans.size && !waits->queues.size)
        return;
    struct vector *queues = VECTOR_OF(waits->queues, struct vector, waits->part->traces.count);
    BATCH_EACH (operation, batch) {
        if (!operation->work || operation->device >= DEVICE_LIMIT)
            continue;
        const struct traced_process *process = operation->thread->process;
        struct device_queue *queue =
            VECTOR_AT(queues[process->number], struct device_queue,
                      operation->device * process->family_count + operation->function->family);
        enum category category = operation->function->category;
        if (category != CATEGORY_LAUNCH && category != CATEGORY_COLLECTIVE) {
            operation->waiting_ns = time_waiting(operation, queue);
            operation->waited_for = queue->longest;
        }
        if (UNLIKELY(!queue->device) && operation->span_count)
            queue->device = number_device(waits->part, operation);
        for (uint32_t i = 0; i < operation->span_count; i++)
            add_span(queue, operation, &operation->spans[i]);
    }
}

void waits_free(struct waits *waits)
{
    VECTOR_EACH (struct vector, queues, waits->queues)
        vector_free(queues);
    vector_free(&waits->queues);
}
