/* Sweeps the calls in order of start. */
#include "tools/analysis/activity.h"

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

uint64_t activity_recorded_ns(const struct inputs *inputs)
{
    struct recorded recorded;
    recorded_open(&recorded, inputs);
    recorded_free(&recorded);
    return recorded.total_ns;
}

#define THREAD_BITS 10

/* The last launch, copy or the like that was counted for a thread. */
struct outer_work {
    const struct trace *trace;
    uint64_t tid;
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t depth;
    struct work_group *group;
};

struct sweep {
    struct outer_work outer[1 << THREAD_BITS];
    struct activity *activity;
    uint64_t origin_unix_ns;
    uint64_t covered_ns;    /* all before this instant has been given to some part */
    enum category covering; /* the last part, which has had the time from `covering_from_ns` on */
    uint64_t covering_from_ns;
    uint64_t covering_tid;
};

ALWAYS_INLINE void cover(struct sweep *sweep, const struct row *row, enum category category)
{
    struct activity *activity = sweep->activity;
    uint64_t start_ns = row->start_ns;
    uint64_t end_ns = start_ns + row->duration_ns;
    if (UNLIKELY(call_is(&row->call, FLAG_UNFINISHED) && !call_is(&row->call, FLAG_ABANDONED)))
        end_ns = end_of(row->trace, sweep->origin_unix_ns);
    if (UNLIKELY(activity->devices.recorded.has_pauses)) {
        start_ns = recorded_search(&activity->devices.recorded, start_ns);
        end_ns = recorded_search(&activity->devices.recorded, end_ns);
    }
    if (UNLIKELY(category == CATEGORY_LAUNCH && !activity->has_launch)) {
        /* The call that covers this instant lies on both sides of it. */
        uint64_t beyond = sweep->covered_ns - LESSER(start_ns, sweep->covered_ns);
        activity->before_ns[sweep->covering] -= beyond;
        activity->after_ns[sweep->covering] += beyond;
        sweep->covering_from_ns = GREATER(sweep->covering_from_ns, start_ns);
        activity->has_launch = true;
        activity->first_launch_ns = start_ns;
    }
    if (end_ns <= sweep->covered_ns)
        return;
    uint64_t *parts = activity->has_launch ? activity->after_ns : activity->before_ns;
    sweep->covering_from_ns = GREATER(start_ns, sweep->covered_ns);
    parts[category] += end_ns - sweep->covering_from_ns;
    sweep->covered_ns = end_ns;
    sweep->covering = category;
    sweep->covering_tid = row->tid;
}

static void cover_as_waiting(struct sweep *sweep, const struct row *row, uint64_t waiting_ns)
{
    struct activity *activity = sweep->activity;
    uint64_t from_ns = recorded_until(&activity->devices.recorded, row->start_ns);
    uint64_t to_ns = recorded_until(&activity->devices.recorded, row->start_ns + waiting_ns);
    from_ns = GREATER(from_ns, sweep->covering_from_ns);
    to_ns = LESSER(to_ns, sweep->covered_ns);
    if (row->tid != sweep->covering_tid || to_ns <= from_ns)
        return;
    uint64_t *parts = activity->has_launch ? activity->after_ns : activity->before_ns;
    parts[sweep->covering] -= to_ns - from_ns;
    parts[CATEGORY_SYNC] += to_ns - from_ns;
    sweep->covering_from_ns = to_ns;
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
    if (is_inside && outer->group->category == category)
        return *outer;
    struct outer_work own = {row->trace, row->tid, row->start_ns, row->start_ns + row->duration_ns,
                             depth,      NULL};
    /* What only the layer beneath describes is counted there. */
    bool hands_on = call_has(call, FIELD_NESTED);
    if (hands_on && !timed->has_span && !call_has(call, FIELD_KERNEL) &&
        !call_has(call, FIELD_BYTES))
        return own;
    own.group = work_group_of(&sweep->activity->groups, row, category);
    own.group->calls++;
    own.group->bytes += call_get(call, FIELD_BYTES, 0);
    own.group->host_ns += row->duration_ns;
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
        queue && group->category != CATEGORY_LAUNCH ? time_waiting(timed, queue) : 0;
    if (waiting_ns) {
        group->waiting_ns += waiting_ns;
        vote_cast(&group->waited_for, queue->longest, 0, waiting_ns);
        vote_cast(&group->waited_at, row->trace, call_get(&row->call, FIELD_STACK, 0), waiting_ns);
        cover_as_waiting(sweep, row, waiting_ns);
    }
    if (!timed->has_span)
        return;
    sweep->activity->has_spans = true;
    group->timed_bytes += call_get(&row->call, FIELD_BYTES, 0);
    distribution_add(&group->spans, timed->span_ns);
    if (group->category == CATEGORY_LAUNCH)
        distribution_add(&group->delays, timed->span_start_ns - counted.start_ns);
    if (queue)
        busy_add(queue, timed, group->name);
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
    cover(sweep, row, category);
    count_work(sweep, timed, category);
}

static int sweep_calls(struct sweep *sweep, const struct inputs *inputs)
{
    struct timed_rows rows;
    timed_rows_open(&rows, inputs->traces, inputs->count, progress_show);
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

static int sweep_calls_and_steps(struct sweep *sweep, const struct inputs *inputs)
{
    struct steps steps;
    steps_open(&steps, inputs->traces, inputs->count, (struct step_names){{0}}, count_step,
               &sweep->activity->steps);
    struct scoped_rows rows;
    scoped_rows_open(&rows, inputs->traces, inputs->count, progress_show);
    for (const struct scoped_row *each; (each = scoped_rows_next(&rows));) {
        steps_note(&steps, each);
        if (each->timed)
            count_row(sweep, each->timed);
    }
    steps_close(&steps);
    return scoped_rows_close(&rows);
}

int activity_measure(struct activity *activity, const struct inputs *inputs)
{
    struct sweep sweep = {.activity = activity,
                          .origin_unix_ns = traces_origin_unix_ns(inputs->traces, inputs->count)};
    *activity = (struct activity){0};
    work_groups_init(&activity->groups, inputs);
    busy_init(&activity->devices, inputs);
    int error = steps_were_recorded(inputs->traces, inputs->count)
                    ? sweep_calls_and_steps(&sweep, inputs)
                    : sweep_calls(&sweep, inputs);
    work_groups_sort(&activity->groups);
    busy_finish(&activity->devices);
    return error;
}

void activity_free(struct activity *activity)
{
    work_groups_free(&activity->groups);
    busy_free(&activity->devices);
    distribution_free(&activity->steps.durations);
}
