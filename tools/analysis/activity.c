/* Sweeps the calls in order of start. */
#include "tools/analysis/activity.h"

#include <stdlib.h>

#include "dump/rows.h"
#include "tools/command.h"
#include "tools/progress.h"

static uint64_t end_of(const struct trace *trace, uint64_t origin_unix_ns)
{
    return trace->process.origin.unix_ns - origin_unix_ns + trace->wall_ns;
}

uint64_t activity_wall_ns(const struct inputs *inputs)
{
    uint64_t origin = traces_origin_unix_ns(inputs->traces, inputs->count);
    uint64_t wall_ns = 0;
    for (size_t i = 0; i < inputs->count; i++)
        wall_ns = GREATER(wall_ns, end_of(&inputs->traces[i], origin));
    return wall_ns;
}

#define THREAD_BITS 10

/* The last launch or copy that was counted for a thread. */
struct outer_work {
    const struct trace *trace;
    uint64_t tid;
    uint64_t end_ns;
    uint64_t depth;
    enum category category;
};

struct sweep {
    struct outer_work outer[1 << THREAD_BITS];
    struct activity *activity;
    const struct inputs *inputs;
    uint64_t origin_unix_ns;
    uint64_t covered_ns; /* all before this instant has been given to some part */
    enum category covering;
    size_t *first_kernel; /* of each trace, whose strings have a slot each */
};

static void cover(struct sweep *sweep, const struct row *row, enum category category)
{
    struct activity *activity = sweep->activity;
    if (UNLIKELY(category == CATEGORY_LAUNCH && !activity->has_launch)) {
        /* The call that covers this instant lies on both sides of it. */
        uint64_t beyond = sweep->covered_ns - LESSER(row->start_ns, sweep->covered_ns);
        activity->before_ns[sweep->covering] -= beyond;
        activity->after_ns[sweep->covering] += beyond;
        activity->has_launch = true;
        activity->first_launch_ns = row->start_ns;
    }
    uint64_t end_ns = row->start_ns + row->duration_ns;
    if (UNLIKELY(call_is(&row->call, FLAG_UNFINISHED) && !call_is(&row->call, FLAG_ABANDONED)))
        end_ns = end_of(row->trace, sweep->origin_unix_ns);
    if (end_ns <= sweep->covered_ns)
        return;
    uint64_t *parts = activity->has_launch ? activity->after_ns : activity->before_ns;
    parts[category] += end_ns - GREATER(row->start_ns, sweep->covered_ns);
    sweep->covered_ns = end_ns;
    sweep->covering = category;
}

/* A runtime hands its launches and copies on to its driver, where we see them again. */
static bool is_handed_on(struct sweep *sweep, const struct row *row, enum category category)
{
    struct outer_work *outer = &sweep->outer[slot_of(row->tid, THREAD_BITS)];
    uint64_t depth = call_get(&row->call, FIELD_DEPTH, 0);
    bool is_inside = depth > outer->depth && outer->trace == row->trace && outer->tid == row->tid &&
                     row->start_ns <= outer->end_ns;
    bool is_described = call_has(&row->call, FIELD_KERNEL) || call_has(&row->call, FIELD_BYTES);
    if (!is_inside && is_described && call_has(&row->call, FIELD_NESTED))
        *outer = (struct outer_work){row->trace, row->tid, row->start_ns + row->duration_ns, depth,
                                     category};
    return is_inside && outer->category == category;
}

static void count_work(struct sweep *sweep, const struct row *row, enum category category)
{
    const struct call *call = &row->call;
    if (is_handed_on(sweep, row, category) || call_is(call, FLAG_FAILED))
        return;
    uint64_t kernel_id = call_get(call, FIELD_KERNEL, 0);
    if (category == CATEGORY_LAUNCH && *trace_string(row->trace, kernel_id)) {
        size_t first = sweep->first_kernel[row->trace - sweep->inputs->traces];
        struct kernel_activity *kernel = &sweep->activity->kernels[first + kernel_id];
        kernel->name = trace_string(row->trace, kernel_id);
        kernel->launches++;
        kernel->host_ns += row->duration_ns;
    }
    if (category == CATEGORY_MEMCPY && !call_is(call, FLAG_UNFINISHED)) {
        uint64_t direction = call_get(call, FIELD_DIRECTION, DIRECTION_NONE);
        struct copy_activity *copy =
            &sweep->activity->copies[direction < DIRECTION_COUNT ? direction : DIRECTION_NONE];
        copy->calls++;
        copy->bytes += call_get(call, FIELD_BYTES, 0);
        copy->host_ns += row->duration_ns;
    }
}

static int by_name(const void *one, const void *other)
{
    return strcmp(((const struct kernel_activity *)one)->name,
                  ((const struct kernel_activity *)other)->name);
}

static int by_launches(const void *one, const void *other)
{
    const struct kernel_activity *a = one;
    const struct kernel_activity *b = other;
    return a->launches == b->launches ? by_name(a, b) : a->launches < b->launches ? 1 : -1;
}

static void merge_kernels(struct activity *activity, size_t slots)
{
    struct kernel_activity *kernels = activity->kernels;
    size_t used = 0;
    for (size_t i = 0; i < slots; i++)
        if (kernels[i].launches)
            kernels[used++] = kernels[i];
    qsort(kernels, used, sizeof(*kernels), by_name);
    size_t count = 0;
    for (size_t i = 0; i < used; i++) {
        if (count && by_name(&kernels[count - 1], &kernels[i]) == 0) {
            kernels[count - 1].launches += kernels[i].launches;
            kernels[count - 1].host_ns += kernels[i].host_ns;
        } else {
            kernels[count++] = kernels[i];
        }
    }
    qsort(kernels, count, sizeof(*kernels), by_launches);
    activity->kernel_count = count;
}

int activity_measure(struct activity *activity, const struct inputs *inputs)
{
    struct sweep sweep = {.activity = activity,
                          .inputs = inputs,
                          .origin_unix_ns = traces_origin_unix_ns(inputs->traces, inputs->count),
                          .first_kernel = must_have(calloc(inputs->count, sizeof(size_t)))};
    size_t slots = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        sweep.first_kernel[i] = slots;
        slots += VECTOR_COUNT(inputs->traces[i].strings, uint32_t);
    }
    *activity =
        (struct activity){.kernels = must_have(calloc(slots + 1, sizeof(*activity->kernels)))};

    struct rows rows;
    rows_open(&rows, inputs->traces, inputs->count, progress_show);
    for (const struct row *row; (row = rows_next(&rows));) {
        enum category category = trace_function(row->trace, row->call.function).category;
        cover(&sweep, row, category);
        if (category == CATEGORY_LAUNCH || category == CATEGORY_MEMCPY)
            count_work(&sweep, row, category);
    }
    free(sweep.first_kernel);
    merge_kernels(activity, slots);
    return rows_close(&rows);
}
