/* Puts the time in calls, and the bytes that they copied, into bins. */
#include "tools/html/series.h"

#include "tools/html/tables.h"
#include "tools/views/busy.h"

#define DEVICES_SHOWN 8

struct series {
    uint64_t call_ns[CATEGORY_COUNT][BIN_COUNT];
    uint64_t bytes[DIRECTION_COUNT][BIN_COUNT];
};

/* A thread's latest copy, held back because a call inside it may bring its device time. */
struct held_copy {
    uint64_t bytes;
    uint64_t direction;
    uint64_t from_ns;
    uint64_t to_ns;
};

/* A process's time before `to_ns` has been counted, and from `from_ns` on for this call. */
struct covering_span {
    const struct host_thread *thread;
    enum category category;
    uint64_t from_ns;
    uint64_t to_ns;
    uint64_t own_ns;
};

struct series_state {
    struct series series;
    uint64_t waiting_ns[CATEGORY_COUNT][BIN_COUNT]; /* of its `call_ns` */
    struct vector covering;                         /* by process */
    struct vector copies;                           /* by thread */
};

static void settle_copy(struct series *series, const struct axis *axis,
                        const struct held_copy *copy)
{
    bins_spread(series->bytes[copy->direction], axis, copy->from_ns, copy->to_ns, copy->bytes);
}

static void add_copy(struct series_state *state, const struct axis *axis,
                     const struct operation *call)
{
    struct held_copy *copy = VECTOR_AT(state->copies, struct held_copy, call->thread->number);
    if (call->marks & MARK_COPIES) {
        settle_copy(&state->series, axis, copy);
        *copy = (struct held_copy){call->bytes, call->direction, call->start_ns,
                                   call->start_ns + call->duration_ns};
    }
    if (call->span_count) {
        copy->from_ns = call->spans->start_ns;
        copy->to_ns = call->spans->start_ns + call->device_ns;
    }
}

/* Our own time inside a call is left out at its end. */
ALWAYS_INLINE void add_time(struct series_state *state, struct axis *axis,
                            struct covering_span *last, const struct operation *call)
{
    uint64_t end_ns = operation_end_ns(call);
    if (end_ns > last->to_ns) {
        *last = (struct covering_span){call->thread, call->function->category,
                                       GREATER(call->start_ns, last->to_ns), end_ns,
                                       call->own_inside_ns};
        bins_cover(state->series.call_ns[last->category], axis, last->from_ns,
                   end_ns - last->own_ns);
    }
    if (!call->waiting_ns || call->thread != last->thread)
        return;
    uint64_t from_ns = GREATER(call->start_ns, last->from_ns);
    last->from_ns =
        GREATER(LESSER(call->start_ns + call->waiting_ns, last->to_ns - last->own_ns), from_ns);
    bins_cover(state->waiting_ns[last->category], axis, from_ns, last->from_ns);
}

static bool see(const struct task *task, const struct batch *batch)
{
    struct series_state *state = task->state;
    struct axis axis = axis_over(&task->analysis->recorded);
    struct covering_span *covering =
        VECTOR_OF(state->covering, struct covering_span, task->part->traces.count);
    BATCH_EACH (call, batch) {
        add_time(state, &axis, &covering[call->thread->process->number], call);
        if (call->function->category == CATEGORY_MEMCPY &&
            call->marks & (MARK_COPIES | MARK_REPEATS))
            add_copy(state, &axis, call);
    }
    return true;
}

static void add_bins(uint64_t *sum, const uint64_t *bins)
{
    for (size_t bin = 0; bin < BIN_COUNT; bin++)
        sum[bin] += bins[bin];
}

static void merge(const struct task *task, void *whole)
{
    struct series_state *state = task->state;
    struct series *series = whole;
    struct axis axis = axis_over(&task->analysis->recorded);
    VECTOR_EACH (struct held_copy, copy, state->copies)
        settle_copy(series, &axis, copy);
    for (size_t i = 0; i < CATEGORY_COUNT; i++) {
        add_bins(series->call_ns[i], state->series.call_ns[i]);
        add_bins(series->call_ns[CATEGORY_SYNC], state->waiting_ns[i]);
        for (size_t bin = 0; bin < BIN_COUNT; bin++)
            series->call_ns[i][bin] -= state->waiting_ns[i][bin];
    }
    for (size_t i = 0; i < DIRECTION_COUNT; i++)
        add_bins(series->bytes[i], state->series.bytes[i]);
    vector_free(&state->covering);
    vector_free(&state->copies);
}

const struct analyzer series_analyzer = {
    NEEDS_WAITS,           GROUP_NONE, sizeof(struct series_state),
    sizeof(struct series), .see = see, .merge = merge};

/* Leaves out the series that are empty. */
static void write_by_word(struct json *json, const char *key, uint64_t (*series)[BIN_COUNT],
                          const char *const *words, size_t count)
{
    static const uint64_t empty[BIN_COUNT];
    json_object(json, key, JSON_LINES);
    for (size_t i = 0; i < count; i++)
        if (memcmp(series[i], empty, sizeof(empty)) != 0)
            json_numbers(json, words[i], series[i], BIN_COUNT);
    json_end(json);
}

/* The busiest, and the sum of all. */
static void write_devices(struct json *json, const struct vector *uses)
{
    uint64_t all_ns[BIN_COUNT] = {0};
    size_t count = 0;
    json_array(json, "devices", JSON_LINES);
    VECTOR_EACH (const struct device_use, use, *uses) {
        add_bins(all_ns, use->bins);
        if (count++ >= DEVICES_SHOWN)
            continue;
        json_object(json, NULL, JSON_TIGHT);
        page_name(json, "host", use->identity.host);
        page_name(json, "api", use->identity.device.api);
        page_name(json, "name", use->identity.device.name);
        json_number(json, "device", use->identity.device.ordinal);
        json_numbers(json, "busy_ns", use->bins, BIN_COUNT);
        json_end(json);
    }
    json_end(json);
    json_number(json, "device_count", count);
    json_numbers(json, "all_devices_ns", all_ns, BIN_COUNT);
}

static void write_pauses(struct json *json, struct axis axis)
{
    uint64_t paused_ns[BIN_COUNT] = {0};
    uint64_t recorded_ns[BIN_COUNT] = {0};
    uint64_t wall_ns = axis.clock.recorded->wall_ns;
    uint64_t from_ns = axis_start_ns(&axis, 0);
    bins_spread(paused_ns, &axis, from_ns, wall_ns, wall_ns - from_ns);
    bins_cover(recorded_ns, &axis, from_ns, wall_ns);
    for (size_t bin = 0; bin < BIN_COUNT; bin++)
        paused_ns[bin] -= recorded_ns[bin];
    json_numbers(json, "paused_ns", paused_ns, BIN_COUNT);
}

void series_write(struct json *json, const struct analysis *analysis)
{
    struct series *series = analysis_result(analysis, &series_analyzer);
    struct axis axis = axis_over(&analysis->recorded);
    json_object(json, "series", JSON_LINES);
    write_by_word(json, "call_ns", series->call_ns, category_words, CATEGORY_COUNT);
    write_by_word(json, "bytes", series->bytes, direction_words, DIRECTION_COUNT);
    write_devices(json, analysis_result(analysis, &busy_analyzer));
    write_pauses(json, axis);
    series_write_samples(json, analysis);
    json_number(json, "bin_ns", axis.bin_ns);
    json_end(json);
}
