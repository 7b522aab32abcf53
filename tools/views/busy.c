/* No span starts before its call, so whatever has ended by the present call can be summed for good.
 */
#include "tools/views/busy.h"

#include <stdlib.h>

#include "tools/views/views.h"

struct device_state {
    struct intervals spans;
    uint64_t operations;
    uint64_t first_ns;
    uint64_t last_ns;
    uint64_t busy_ns;
    uint64_t *bins;
    struct period steady; /* on the device, which may be behind the host */
};

struct busy_state {
    struct vector devices;
    struct period steady; /* on the host: that of the process with most calls, or the window */
    uint64_t earlier_work_ns;
    struct recorded unbroken;
    const struct recorded *recorded;
};

/* The work of a window's calls counts in full, also where it ran after the window. */
static void start(const struct task *task)
{
    struct busy_state *state = task->state;
    const struct traced_process *chief = NULL;
    bool is_paused = false;
    for (const struct traced_process *each = task->part->processes;
         each < task->part->processes + task->part->traces.count; each++) {
        is_paused |= each->trace->was_paused;
        if ((each->steady_steps || each->trace->is_narrowed) &&
            (!chief || each->trace->rows > chief->trace->rows))
            chief = each;
    }
    state->recorded =
        task->analysis->inputs->whole && !is_paused ? &state->unbroken : &task->analysis->recorded;
    if (!chief)
        return;
    state->steady = (struct period){chief->steady_start_ns, chief->steady_end_ns, 0};
    state->earlier_work_ns = chief->offset_ns + chief->trace->earlier_work_ns;
}

static void settle(const struct task *task, struct device_state *device, uint64_t now_ns)
{
    const struct view_request *request = task->options;
    struct recorded_clock clock = {.recorded = ((struct busy_state *)task->state)->recorded};
    intervals_settle(&device->spans, now_ns);
    if (request && request->is_for_page && !device->bins)
        device->bins = must_have(calloc(BIN_COUNT, sizeof(*device->bins)));
    struct axis axis = axis_over(&task->analysis->recorded);
    VECTOR_EACH (struct pair, busy, device->spans.settled) {
        device->busy_ns += recorded_until(&clock, busy->value) - recorded_until(&clock, busy->key);
        uint64_t from_ns = GREATER(busy->key, device->steady.start_ns);
        uint64_t to_ns = LESSER(busy->value, device->steady.end_ns);
        if (from_ns < to_ns)
            device->steady.on_ns += recorded_until(&clock, to_ns) - recorded_until(&clock, from_ns);
        if (device->bins)
            bins_cover(device->bins, &axis, busy->key, busy->value);
    }
}

static bool see(const struct task *task, const struct batch *batch)
{
    struct busy_state *state = task->state;
    struct vector *devices = &state->devices;
    VECTOR_EACH (const struct device_span, span, batch->spans) {
        if (UNLIKELY(!span->device))
            continue;
        struct device_state *device = VECTOR_AT(*devices, struct device_state, span->device - 1);
        uint64_t end_ns = GREATER(span->start_ns + span->duration_ns, span->start_ns);
        if (UNLIKELY(!device->operations))
            device->steady = (struct period){
                GREATER(state->steady.start_ns, state->earlier_work_ns), state->steady.end_ns, 0};
        uint64_t call_ns = span->start_ns - span->delay_ns;
        if (call_ns < state->steady.start_ns)
            device->steady.start_ns = GREATER(device->steady.start_ns, end_ns);
        if (call_ns < state->steady.end_ns)
            device->steady.end_ns = GREATER(device->steady.end_ns, end_ns);
        device->first_ns =
            device->operations++ ? LESSER(device->first_ns, span->start_ns) : span->start_ns;
        device->last_ns = GREATER(device->last_ns, end_ns);
        intervals_add(&device->spans, span->start_ns, end_ns);
    }
    VECTOR_EACH (struct device_state, device, *devices)
        if (batch->count && intervals_are_due(&device->spans))
            settle(task, device, batch->operations[batch->count - 1].start_ns);
    return true;
}

/* Ranks that share a device are one part, so no device comes twice. */
static void merge(const struct task *task, void *uses)
{
    struct busy_state *state = task->state;
    struct vector *devices = &state->devices;
    bool is_window = task->analysis->inputs->whole;
    struct recorded_clock clock = {.recorded = state->recorded};
    const struct host_device *identity = VECTOR_ITEMS(task->part->devices, struct host_device);
    VECTOR_EACH (struct device_state, device, *devices) {
        settle(task, device, UINT64_MAX);
        uint64_t steady_ns =
            recorded_until(&clock, GREATER(device->steady.start_ns, device->steady.end_ns)) -
            recorded_until(&clock, device->steady.start_ns);
        *VECTOR_ADD(*(struct vector *)uses, struct device_use) =
            (struct device_use){*identity++,
                                device->operations,
                                recorded_until(&clock, device->first_ns),
                                recorded_until(&clock, device->last_ns),
                                device->busy_ns,
                                is_window ? steady_ns + device->busy_ns - device->steady.on_ns
                                          : task->analysis->recorded.total_ns,
                                is_window || !device->steady.on_ns ? 0 : steady_ns,
                                device->steady.on_ns,
                                device->bins};
        intervals_free(&device->spans);
    }
    vector_free(devices);
}

static int by_busy_time(const void *one, const void *other)
{
    const struct device_use *a = one;
    const struct device_use *b = other;
    if (a->busy_ns != b->busy_ns)
        return a->busy_ns < b->busy_ns ? 1 : -1;
    return (a->first_ns > b->first_ns) - (a->first_ns < b->first_ns);
}

static void finish(const struct analysis *analysis, void *result)
{
    struct vector *uses = result;
    if (uses->size)
        qsort(uses->data, VECTOR_COUNT(*uses, struct device_use), sizeof(struct device_use),
              by_busy_time);
}

static void release(void *uses)
{
    VECTOR_EACH (struct device_use, use, *(struct vector *)uses)
        free(use->bins);
    vector_free(uses);
}

const struct analyzer busy_analyzer = {
    NEEDS_WAITS | NEEDS_LOOP, GROUP_RANKS,      sizeof(struct busy_state),
    sizeof(struct vector),    .start = start,   .see = see,
    .merge = merge,           .finish = finish, .release = release};
