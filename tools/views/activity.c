/* Sweeps the calls in order of start. */
#include "tools/views/activity.h"

#include <stdlib.h>

#include "tools/base/messages.h"
#include "tools/base/progress.h"
#include "tools/ranks/ranks.h"
#include "tools/stream/ranks_parts.h"
#include "tools/views/coverage.h"

static uint64_t end_of(const struct trace *trace, uint64_t origin_unix_ns)
{
    return trace_offset_ns(trace, origin_unix_ns) + trace->wall_ns;
}

#define THREAD_BITS 10
#define FUNCTION_BITS 10

/* The last launch, copy or the like that was counted for a thread. */
struct outer_work {
    const struct trace *trace;
    uint64_t tid;
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t depth;
    enum category category;
    struct work_group *group;
};

struct sweep {
    struct outer_work outer[1 << THREAD_BITS];
    struct other_function {
        const char *name;
        enum category category;
    } others[1 << FUNCTION_BITS];
    struct activity *activity;
    uint64_t origin_unix_ns; /* of the traces that are being read */
    struct rank_part part;
    struct coverage *walls;    /* by place */
    struct coverage *coverage; /* of the present row */
};

/* What a function of no category comes to in a parallel job. */
static enum category category_in_job(struct sweep *sweep, const struct row *row)
{
    const char *name = trace_text(row->trace, trace_function(row->trace, row->call.function).name);
    struct other_function *known = &sweep->others[slot_of((uintptr_t)name, FUNCTION_BITS)];
    if (UNLIKELY(known->name != name))
        *known = (struct other_function){name, ranks_category(row->trace, row->call.function)};
    return known->category;
}

ALWAYS_INLINE void cover(struct sweep *sweep, const struct row *row, enum category category)
{
    const struct recorded *recorded = &sweep->activity->devices.recorded;
    uint64_t end_ns = UNLIKELY(row_is_running(row)) ? end_of(row->trace, sweep->origin_unix_ns)
                                                    : row->start_ns + row->duration_ns;
    if (category == CATEGORY_OTHER && sweep->activity->ranks)
        category = category_in_job(sweep, row);
    coverage_add(sweep->coverage, category, row->tid, recorded_until(recorded, row->start_ns),
                 recorded_until(recorded, end_ns));
}

/*
 * A runtime hands its launches and copies on to its driver, where we see them again and time them.
 * Returns the outermost call, which alone is counted.
 */
static struct outer_work count_call(struct sweep *sweep, const struct timed_row *timed,
                                    enum category category)
{
    const struct row *row = timed->row;
    const struct call *call = &row->call;
    struct outer_work *outer = &sweep->outer[slot_of(row->tid, THREAD_BITS)];
    uint64_t depth = call_get(call, FIELD_DEPTH, 0);
    bool is_inside = depth > outer->depth && outer->trace == row->trace && outer->tid == row->tid &&
                     row->start_ns <= outer->end_ns;
    if (is_inside && outer->category == category)
        return *outer;
    struct outer_work own = {row->trace, row->tid, row->start_ns, row->start_ns + row->duration_ns,
                             depth,      category, NULL};
    /* What only the layer beneath describes is counted there. */
    bool hands_on = call_has(call, FIELD_NESTED);
    if (hands_on && !timed->has_span && !call_has(call, FIELD_KERNEL) &&
        !call_has(call, FIELD_BYTES))
        return own;
    own.group = work_group_of(&sweep->activity->groups, row, category);
    work_groups_add(&sweep->activity->groups,
                    (struct work_share){own.group, .bytes = call_get(call, FIELD_BYTES, 0),
                                        .ns = row->duration_ns});
    if (hands_on && !is_inside)
        *outer = own;
    return own;
}

/* A call has waited if its own work, or else all earlier work, came to an end inside it. */
static uint64_t time_waiting(const struct timed_row *timed, const struct device_queue *queue)
{
    const struct row *row = timed->row;
    /* An allocation that is filled from the host is on no stream, and so waits for none. */
    if (call_has(&row->call, FIELD_DIRECTION) && !call_has(&row->call, FIELD_STREAM) &&
        !timed->has_span)
        return 0;
    uint64_t own_ns = timed->has_span ? timed->span_start_ns : queue->end_ns;
    if (own_ns + timed->span_ns > row->start_ns + row->duration_ns ||
        (!timed->has_span && call_has(&row->call, FIELD_NESTED)))
        return 0;
    return GREATER(LESSER(own_ns, queue->end_ns), row->start_ns) - row->start_ns;
}

static void count_device(struct sweep *sweep, const struct timed_row *timed,
                         struct outer_work counted)
{
    const struct row *row = timed->row;
    struct work_group *group = counted.group;
    struct device_queue *queue = busy_queue_of(&sweep->activity->devices, row);
    uint64_t waiting_ns =
        queue && counted.category != CATEGORY_LAUNCH ? time_waiting(timed, queue) : 0;
    if (waiting_ns) {
        group->waiting_ns += waiting_ns;
        vote_cast(&group->waited_for, queue->longest, 0, waiting_ns);
        vote_cast(&group->waited_at, row->trace, call_get(&row->call, FIELD_STACK, 0), waiting_ns);
        const struct recorded *recorded = &sweep->activity->devices.recorded;
        coverage_note_waiting(sweep->coverage, row->tid, recorded_until(recorded, row->start_ns),
                              recorded_until(recorded, row->start_ns + waiting_ns));
    }
    if (!timed->has_span)
        return;
    sweep->activity->has_spans = true;
    work_groups_add(&sweep->activity->groups,
                    (struct work_share){group, true, call_get(&row->call, FIELD_BYTES, 0),
                                        timed->span_ns, timed->span_start_ns - counted.start_ns});
    if (queue)
        busy_add(queue, timed, group);
}

ALWAYS_INLINE void count_work(struct sweep *sweep, const struct timed_row *timed,
                              enum category category)
{
    const struct row *row = timed->row;
    bool is_work = category >= CATEGORY_LAUNCH && category <= CATEGORY_MEMORY;
    if (!is_work && !(timed->has_span && category == CATEGORY_COLLECTIVE))
        return;
    if (call_is(&row->call, FLAG_FAILED) ||
        (category != CATEGORY_LAUNCH && call_is(&row->call, FLAG_UNFINISHED)))
        return;
    /* A collective that has a time of its own stands among the kernels. */
    struct outer_work counted = count_call(sweep, timed, is_work ? category : CATEGORY_LAUNCH);
    if (counted.group && row->trace->spans)
        count_device(sweep, timed, counted);
}

ALWAYS_INLINE void count_row(struct sweep *sweep, const struct timed_row *timed)
{
    const struct row *row = timed->row;
    enum category category = trace_function(row->trace, row->call.function).category;
    sweep->coverage = &sweep->walls[sweep->part.places[row->trace - sweep->part.traces]];
    cover(sweep, row, category);
    count_work(sweep, timed, category);
}

static int sweep_calls(struct sweep *sweep, const struct rank_part *part)
{
    struct timed_rows rows;
    timed_rows_open(&rows, part->traces, part->count, part->is_all ? progress_show : NULL);
    for (const struct timed_row *timed; (timed = timed_rows_next(&rows));)
        count_row(sweep, timed);
    return timed_rows_close(&rows);
}

static void count_step(void *context, const struct step *step)
{
    struct step_times *times = context;
    if (step->duration_ns == NOT_KNOWN)
        return;
    if (step->duration_ns >= times->durations.max)
        times->slowest = step->number;
    distribution_add(&times->durations, step->duration_ns);
    times->calls += step->effort.calls;
}

static int sweep_calls_and_steps(struct sweep *sweep, const struct rank_part *part)
{
    struct steps steps;
    steps_open(&steps, part->traces, part->count, (struct step_names){{0}}, count_step,
               &sweep->activity->steps);
    struct scoped_rows rows;
    scoped_rows_open(&rows, part->traces, part->count, part->is_all ? progress_show : NULL);
    for (const struct scoped_row *each; (each = scoped_rows_next(&rows));) {
        steps_note(&steps, each);
        if (each->timed)
            count_row(sweep, each->timed);
    }
    steps_close(&steps);
    return scoped_rows_close(&rows);
}

/* For a rank that never launches, all is after the others' first launch. */
static void take_mean(struct activity *activity, const struct coverage *walls, size_t count)
{
    for (size_t i = 0; i < count; i++)
        activity->has_launch |= walls[i].has_launch;
    for (const struct coverage *wall = walls; wall < walls + count; wall++) {
        uint64_t *early =
            wall->has_launch == activity->has_launch ? activity->before_ns : activity->after_ns;
        activity->first_launch_ns += wall->first_launch_ns;
        for (size_t i = 0; i < CATEGORY_COUNT; i++) {
            early[i] += wall->parts_ns[false][i];
            activity->after_ns[i] += wall->parts_ns[true][i];
        }
    }
    activity->first_launch_ns /= count;
    for (size_t i = 0; i < CATEGORY_COUNT; i++) {
        activity->before_ns[i] /= count;
        activity->after_ns[i] /= count;
    }
}

static int measure(struct activity *activity, const struct inputs *inputs, bool has_steps)
{
    struct rank_parts parts;
    rank_parts_open(&parts, inputs);
    *activity = (struct activity){.ranks = parts.ranks, .traces = parts.inputs.traces};
    work_groups_init(&activity->groups, &parts.inputs);
    busy_init(&activity->devices, &parts.inputs);

    struct sweep sweep = {.activity = activity};
    uint64_t job_origin_unix_ns = traces_origin_unix_ns(inputs->traces, inputs->count);
    sweep.walls = must_have(calloc(inputs->count + 1, sizeof(struct coverage)));
    int error = 0;
    while (!error && rank_parts_next(&parts, &sweep.part)) {
        sweep.origin_unix_ns = traces_origin_unix_ns(sweep.part.traces, sweep.part.count);
        activity->devices.recorded.shift_ns = sweep.origin_unix_ns - job_origin_unix_ns;
        error = (has_steps ? sweep_calls_and_steps : sweep_calls)(&sweep, &sweep.part);
    }
    activity->devices.recorded.shift_ns = 0;
    take_mean(activity, sweep.walls, GREATER(parts.ranks, 1));
    work_groups_finish(&activity->groups);
    busy_finish(&activity->devices);
    free(sweep.walls);
    rank_parts_close(&parts);
    return error;
}

int activity_measure(struct activity *activity, const struct inputs *inputs)
{
    return measure(activity, inputs, false);
}

int activity_measure_with_steps(struct activity *activity, const struct inputs *inputs)
{
    return measure(activity, inputs, steps_were_recorded(inputs->traces, inputs->count));
}

void activity_free(struct activity *activity)
{
    work_groups_free(&activity->groups);
    busy_free(&activity->devices);
    distribution_free(&activity->steps.durations);
    free(activity->traces);
}
