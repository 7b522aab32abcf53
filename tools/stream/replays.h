/* Counts how often each item of a graph or a command list has run. An execution costs one addition.
 */
#pragma once

#include "tools/stream/part.h"

/* Zeroed is ready. */
struct replays {
    struct vector processes; /* for each, a vector of executions by list */
};

ALWAYS_INLINE void replays_see(struct replays *replays, const struct operation *call)
{
    if (LIKELY(!call->list || !(call->marks & MARK_COUNTS)) || !call->id)
        return;
    struct vector *counts =
        VECTOR_AT(replays->processes, struct vector, call->thread->process->number);
    ++*VECTOR_AT(*counts, uint64_t, call->list);
}

struct replayed {
    const struct traced_process *process;
    const struct work_item *item;
    uint64_t runs;
};

/* Goes through the kernels, copies and fills that have run, and frees the counts. */
void replays_finish(struct replays *replays, const struct part *part,
                    void (*see)(void *context, const struct replayed *replayed), void *context);

/* The function that added the item, marked as replayed. It is from text_keep(). */
const char *replayed_function(const struct trace *trace, const struct work_item *item);

/* Its kernel, or else that. */
const char *replayed_name(const struct trace *trace, const struct work_item *item);
