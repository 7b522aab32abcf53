/* Joins the windows of all traces. */
#include "tools/input/recorded.h"

#include "dump/base/sort.h"
#include "dump/read/rows.h"
#include "dump/read/windows.h"
#include "tools/base/intervals.h"
#include "tools/base/messages.h"

uint64_t inputs_wall_ns(const struct inputs *inputs)
{
    uint64_t origin = traces_origin_unix_ns(inputs->traces, inputs->count);
    uint64_t wall_ns = 0;
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->traces[i].from_ns < inputs->traces[i].wall_ns || !inputs->traces[i].is_narrowed)
            wall_ns = GREATER(wall_ns, trace_offset_ns(&inputs->traces[i], origin) +
                                           inputs->traces[i].wall_ns);
    return wall_ns;
}

uint64_t inputs_from_ns(const struct inputs *inputs)
{
    uint64_t origin = traces_origin_unix_ns(inputs->traces, inputs->count);
    uint64_t from_ns = UINT64_MAX;
    for (const struct trace *each = inputs->traces; each < inputs->traces + inputs->count; each++)
        if (each->from_ns < each->wall_ns || !each->is_narrowed)
            from_ns = LESSER(from_ns, trace_offset_ns(each, origin) + each->from_ns);
    return from_ns == UINT64_MAX ? 0 : from_ns;
}

void recorded_open(struct recorded *recorded, const struct inputs *inputs)
{
    *recorded =
        (struct recorded){.from_ns = inputs_from_ns(inputs), .wall_ns = inputs_wall_ns(inputs)};
    recorded->total_ns = recorded->wall_ns;
    for (size_t i = 0; i < inputs->count; i++)
        recorded->has_pauses |= inputs->traces[i].was_paused || inputs->traces[i].is_narrowed;
    if (!recorded->has_pauses)
        return;
    uint64_t origin_unix_ns = traces_origin_unix_ns(inputs->traces, inputs->count);
    uint64_t summed_ns = 0;
    struct intervals all = {0};
    for (const struct trace *trace = inputs->traces; trace < inputs->traces + inputs->count;
         trace++) {
        uint64_t offset_ns = trace_offset_ns(trace, origin_unix_ns);
        summed_ns += trace->recorded_ns;
        VECTOR_EACH (struct period, window, trace->windows)
            intervals_add(&all, offset_ns + window->start_ns, offset_ns + window->end_ns);
    }
    intervals_settle(&all, UINT64_MAX);
    uint64_t length_ns = 0;
    VECTOR_EACH (struct pair, window, all.settled) {
        *VECTOR_ADD(recorded->windows, struct period) =
            (struct period){window->key, window->value, length_ns};
        length_ns += window->value - window->key;
    }
    /* A process that was switched very often knows only the sum of its shortest pauses. */
    recorded->total_ns = LESSER(length_ns, summed_ns);
    intervals_free(&all);
}

struct period recorded_window(const struct recorded *recorded, uint64_t time_ns)
{
    size_t count = VECTOR_COUNT(recorded->windows, struct period);
    if (!count)
        return (struct period){0, recorded->has_pauses ? 0 : UINT64_MAX, 0};
    size_t at = windows_find(&recorded->windows, time_ns);
    return VECTOR_ITEMS(recorded->windows, struct period)[LESSER(at, count - 1)];
}

void recorded_free(struct recorded *recorded)
{
    vector_free(&recorded->windows);
}
