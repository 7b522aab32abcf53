/* throttling: a kernel that takes longer at a low clock than it took before at a high one. */
#include "tools/base/messages.h"
#include "tools/findings/rule.h"
#include "tools/sample/samples.h"

#define SHAPE_LIMIT 4096 /* past it, all begin anew */
#define STEP_LIMIT 65536
#define LEAST_AT_FULL_CLOCK 3

/* A change of one device's clock. */
struct clock_change {
    uint64_t time_ns;
    uint64_t device;
    uint64_t mhz;
};

/* The launches of one kernel with one grid on one device. */
struct shape {
    uint64_t key[3];
    uint64_t full_mhz; /* the highest that it has run at */
    uint64_t full_count;
    uint64_t full_ns;
    uint64_t slow_ns; /* of the launches at lower clocks, as are the rest */
    uint64_t expected_ns;
    uint64_t explained_ns; /* by the clock */
    uint64_t removed_ns;
};

#define DEVICES 64

struct clocks {
    bool is_loaded;
    struct vector steps;
    uint64_t interval_ns; /* the least between one device's steps */
    struct clock_change last[DEVICES];
    uint64_t die[DEVICES]; /* the first that was sampled */
    size_t next;
    uint64_t mhz[DEVICES];
    struct set shapes;
};

static void keep_sample(void *context, const struct sample *sample)
{
    struct clocks *clocks = context;
    if (sample->metric != METRIC_FREQUENCY || sample->device >= DEVICES ||
        !(sample->value >= 1 && sample->value < 1e6))
        return;
    struct clock_change *last = &clocks->last[sample->device];
    struct clock_change step = {sample->time_ns, sample->device, (uint64_t)sample->value};
    if (!last->mhz)
        clocks->die[step.device] = sample->die;
    else if (clocks->die[step.device] != sample->die || step.mhz == last->mhz ||
             step.time_ns < last->time_ns + clocks->interval_ns)
        return;
    if (VECTOR_COUNT(clocks->steps, struct clock_change) < 2 * STEP_LIMIT)
        must(vector_append(&clocks->steps, &step, sizeof(step)));
    *last = step;
}

static uint64_t clock_at(struct clocks *clocks, const struct event *event, uint64_t time_ns)
{
    const struct trace *trace = event->process->trace;
    if (UNLIKELY(!clocks->is_loaded)) {
        clocks->is_loaded = true;
        clocks->interval_ns =
            trace->wall_ns / STEP_LIMIT * GREATER(VECTOR_COUNT(trace->devices, uint32_t), 1);
        samples_each(trace, keep_sample, clocks);
    }
    const struct clock_change *steps = VECTOR_ITEMS(clocks->steps, struct clock_change);
    for (; clocks->next < VECTOR_COUNT(clocks->steps, struct clock_change) &&
           steps[clocks->next].time_ns + event->process->traced->offset_ns <= time_ns;
         clocks->next++)
        clocks->mhz[steps[clocks->next].device] = steps[clocks->next].mhz;
    return event->call->device < DEVICES ? clocks->mhz[event->call->device] : 0;
}

/* A kernel that is bound by memory does not slow with the clock, and other causes slow one more. */
static void see_slow(const struct event *event, struct shape *shape, uint64_t mhz)
{
    uint64_t ns = event->call->device_ns;
    uint64_t full_ns = shape->full_ns / shape->full_count;
    shape->slow_ns += ns;
    shape->expected_ns += full_ns;
    shape->explained_ns += share_of(ns, shape->full_mhz - mhz, shape->full_mhz);
    uint64_t lost_ns = less_or_zero(shape->slow_ns, shape->expected_ns);
    if (!ns || lost_ns < shape->expected_ns / 20)
        return;
    uint64_t removed_ns =
        LESSER(ns, less_or_zero(LESSER(lost_ns, shape->explained_ns), shape->removed_ns));
    shape->removed_ns += removed_ns;
    fix_edits(event, THROTTLING, (struct edit){.work_saved = (double)removed_ns / (double)ns});
    struct sighting *sighting = sighting_at(event, THROTTLING, 0, spot_of(event->call));
    sighting->last_ns = GREATER(sighting->last_ns, event->call->spans->start_ns + ns);
    int64_t *seen = sighting->values;
    seen[0] = GREATER(seen[0], (int64_t)shape->full_mhz);
    seen[1] = seen[1] ? LESSER(seen[1], (int64_t)mhz) : (int64_t)mhz;
    amounts_add(&sighting->amounts, (struct amounts){1, 0, ns, removed_ns, full_ns});
}

static void see(const struct event *event, void *of_lane, void *of_process)
{
    struct clocks *clocks = of_process;
    uint64_t mhz =
        event->call->span_count
            ? clock_at(clocks, event, event->call->spans->start_ns + event->call->device_ns / 2)
            : 0;
    if (!mhz)
        return;
    if (set_count(&clocks->shapes) > SHAPE_LIMIT)
        set_free(&clocks->shapes);
    struct shape key = {.key = {event_name_number(event), event->call->device, event->call->shape}};
    struct shape *shape = set_at(&clocks->shapes, &key, sizeof(key.key), sizeof(key));
    if (mhz > shape->full_mhz + shape->full_mhz / 20) {
        *shape = key;
        shape->full_mhz = mhz;
    }
    if (mhz >= shape->full_mhz - shape->full_mhz / 20) {
        shape->full_count++;
        shape->full_ns += event->call->device_ns;
    } else if (shape->full_count >= LEAST_AT_FULL_CLOCK) {
        see_slow(event, shape, mhz);
    }
}

static void finish(struct sweep *sweep, struct process_state *process, void *of_process)
{
    struct clocks *clocks = of_process;
    set_free(&clocks->shapes);
    vector_free(&clocks->steps);
}

static void describe(struct out *out, const struct amounts *sum, const struct sighting *largest)
{
    out_format(out, "%s launches take %s each, not %s, as the clock falls from %ld to %ld MHz",
               readable_count(sum->count).text, readable_time(sum->involved_ns / sum->count).text,
               readable_time(sum->other / sum->count).text, largest->values[0], largest->values[1]);
}

const struct rule rule_throttling = {
    .name = "throttling",
    .advice = "Check the device's cooling and power limit, and lock its clock when you measure.",
    .roles = ROLE(LAUNCH),
    .process_size = sizeof(struct clocks),
    .see = see,
    .finish = finish,
    .least_count = 3,
    .least_percent = 2,
    .describe = describe,
};
