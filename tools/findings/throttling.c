/* throttling: a kernel that takes longer at a low clock than it took before at a high one. */
#include "tools/base/messages.h"
#include "tools/findings/rule.h"
#include "tools/sample/samples.h"

#define SHAPE_LIMIT 4096 /* past it, all are judged and begin anew */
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
    struct claim *claim;
    struct amounts
        slow; /* `saving_ns` is what the clock explains, and `other` the time at full clock */
    uint64_t first_ns;
    uint64_t last_ns;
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
           steps[clocks->next].time_ns + event->process->offset_ns <= time_ns;
         clocks->next++)
        clocks->mhz[steps[clocks->next].device] = steps[clocks->next].mhz;
    return event->device < DEVICES ? clocks->mhz[event->device] : 0;
}

/* A kernel that is bound by memory does not slow with the clock, and other causes slow one more. */
static void judge(struct shape *shape)
{
    struct amounts slow = shape->slow;
    uint64_t lost_ns = less_or_zero(slow.involved_ns, slow.other);
    slow.saving_ns = LESSER(slow.saving_ns, lost_ns);
    if (shape->claim && lost_ns >= slow.other / 20)
        claim_add(shape->claim, shape->first_ns, shape->last_ns, slow);
}

static void judge_all(struct set *shapes)
{
    SET_EACH (struct shape, shape, *shapes)
        judge(shape);
    set_free(shapes);
}

static void see_slow(const struct event *event, struct shape *shape, uint64_t mhz)
{
    if (!shape->claim) {
        shape->claim = claim_at(event, THROTTLING, 0, spot_of(event->call));
        shape->first_ns = event->span_start_ns;
    }
    shape->last_ns = event->span_start_ns + event->span_ns;
    int64_t *seen = shape->claim->values;
    seen[0] = GREATER(seen[0], (int64_t)shape->full_mhz);
    seen[1] = seen[1] ? LESSER(seen[1], (int64_t)mhz) : (int64_t)mhz;
    uint64_t explained_ns = share_of(event->span_ns, shape->full_mhz - mhz, shape->full_mhz);
    amounts_add(&shape->slow, (struct amounts){1, 0, event->span_ns, explained_ns,
                                               shape->full_ns / shape->full_count});
}

static void see(const struct event *event, void *of_thread, void *of_process)
{
    struct clocks *clocks = of_process;
    uint64_t mhz =
        event->has_span ? clock_at(clocks, event, event->span_start_ns + event->span_ns / 2) : 0;
    if (!mhz)
        return;
    if (set_count(&clocks->shapes) > SHAPE_LIMIT)
        judge_all(&clocks->shapes);
    struct shape key = {.key = {event_name_number(event), event->device, event->call->shape}};
    struct shape *shape = set_at(&clocks->shapes, &key, sizeof(key.key), sizeof(key));
    if (mhz > shape->full_mhz + shape->full_mhz / 20) {
        judge(shape);
        *shape = key;
        shape->full_mhz = mhz;
    }
    if (mhz >= shape->full_mhz - shape->full_mhz / 20) {
        shape->full_count++;
        shape->full_ns += event->span_ns;
    } else if (shape->full_count >= LEAST_AT_FULL_CLOCK) {
        see_slow(event, shape, mhz);
    }
}

static void finish(struct process_state *process, void *of_process)
{
    struct clocks *clocks = of_process;
    judge_all(&clocks->shapes);
    vector_free(&clocks->steps);
}

static void describe(struct out *out, const struct amounts *sum, const struct claim *largest)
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
