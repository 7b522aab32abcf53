/* Follows allocated memory through the calls, and reads the other counters from the samples. */
#include "tools/export/counters.h"

#include "tools/sample/samples.h"

/* Far above any frequency, power or temperature, and small enough to count in millionths. */
#define SAMPLE_LIMIT 1e12

static const struct quantity memory = {0, "memory allocated", "bytes"};

static const struct quantity metrics[SAMPLE_METRIC_COUNT] = {
    [METRIC_FREQUENCY] = {1, "frequency", "MHz"},
    [METRIC_POWER] = {2, "power", "W"},
    [METRIC_TEMPERATURE] = {3, "temperature", "\u00b0C"},
};

static void show(struct tracks *tracks, struct track *counter, uint64_t time_ns)
{
    counter->time_ns = GREATER(counter->time_ns, LESSER(time_ns, TIME_LIMIT_NS));
    counter->is_held = false;
    tracks->encoder->count(tracks->encoder, &counter->lane, counter->time_ns, &counter->value);
}

static void set(struct tracks *tracks, struct track *counter, uint64_t time_ns, enum form form,
                int64_t value)
{
    uint64_t from_ns = tracks->selection->from_ns;
    if (counter->is_held && time_ns > from_ns)
        show(tracks, counter, from_ns);
    counter->value = (struct argument){.form = form, .signed_number = value};
    counter->is_held = true;
    if (time_ns >= from_ns)
        show(tracks, counter, time_ns);
}

/* A runtime and its driver share a counter, and each tells its own level. */
void counters_note_memory(struct tracks *tracks, const struct row *row)
{
    enum { LEVEL, TOLD_AT_NS };
    const struct call *call = &row->call;
    if (call_is(call, FLAG_FAILED) || !call_has(call, FIELD_BYTES))
        return;
    struct track *counter =
        tracks_counter(tracks, tracks_device_of(tracks, row), &memory, NOT_KNOWN);
    uint64_t bytes = call_get(call, FIELD_BYTES, 0);
    uint64_t change = call_is(call, FLAG_FREES) ? 0 - bytes : bytes;
    if (call_has(call, FIELD_ALLOCATED)) {
        uint64_t api =
            text_hash(trace_text(row->trace, trace_function(row->trace, call->function).api));
        /* Of calls that overlap, the last to end knows of the others. */
        uint64_t *told_at_ns = map_at(&tracks->memory, (uintptr_t)counter, api << 1 | TOLD_AT_NS);
        if (row_end_ns(row) < *told_at_ns)
            return;
        *told_at_ns = row_end_ns(row);
        uint64_t *level = map_at(&tracks->memory, (uintptr_t)counter, api << 1 | LEVEL);
        change = call_get(call, FIELD_ALLOCATED, 0) - *level;
        *level += change;
    }
    set(tracks, counter, row->start_ns, FORM_SIGNED, (int64_t)(counter->value.number + change));
}

struct counter_sampling {
    struct tracks *tracks;
    const struct trace *trace;
};

static void note_sample(void *context, const struct sample *sample)
{
    const struct counter_sampling *sampling = context;
    struct tracks *tracks = sampling->tracks;
    uint64_t time_ns = tracks_offset_ns(tracks, sampling->trace) + sample->time_ns;
    double value = sample->value;
    if (time_ns > tracks->selection->to_ns || !(value > -SAMPLE_LIMIT && value < SAMPLE_LIMIT))
        return;
    struct track *device = tracks_device(tracks, sampling->trace, sample->api, sample->device);
    set(tracks, tracks_counter(tracks, device, &metrics[sample->metric], sample->die), time_ns,
        FORM_MILLIONTHS, (int64_t)(value * MILLION + (value < 0 ? -0.5 : 0.5)));
}

void counters_finish(struct tracks *tracks)
{
    const struct selection *selection = tracks->selection;
    for (size_t i = 0; i < selection->count; i++)
        samples_each(&selection->traces[i], note_sample,
                     &(struct counter_sampling){tracks, &selection->traces[i]});
    for (struct track *track = tracks->newest; track; track = track->older)
        if (track->is_held &&
            selection->from_ns <= tracks_offset_ns(tracks, track->trace) + track->trace->wall_ns)
            show(tracks, track, selection->from_ns);
}
