/* A list's parts come before it, so one pass from the last hands every count down to the items. */
#include "tools/stream/replays.h"

void replays_finish(struct replays *replays, const struct part *part,
                    void (*see)(void *context, const struct replayed *replayed), void *context)
{
    const struct traced_process *process = part->processes;
    VECTOR_EACH (struct vector, own, replays->processes) {
        uint64_t *counts = VECTOR_ITEMS(*own, uint64_t);
        for (size_t id = VECTOR_COUNT(*own, uint64_t); id-- > 1;) {
            const struct trace_list *list = trace_list(process->trace, id);
            counts[list->parts[0]] += counts[id];
            counts[list->parts[1]] += counts[id];
            if (counts[id] && list->item.category != CATEGORY_OTHER)
                see(context, &(struct replayed){process, &list->item, counts[id]});
        }
        vector_free(own);
        process++;
    }
    vector_free(&replays->processes);
}

const char *replayed_function(const struct trace *trace, const struct work_item *item)
{
    OUT_STRING(name, 2 * NAME_MAX_LENGTH);
    out_format(&name, "%s (replayed)", trace_work_name(trace, item->function, 0));
    return text_keep(out_string(&name));
}

const char *replayed_name(const struct trace *trace, const struct work_item *item)
{
    const char *kernel = trace_string(trace, item->kernel);
    return *kernel && item->category == CATEGORY_LAUNCH ? kernel : replayed_function(trace, item);
}
