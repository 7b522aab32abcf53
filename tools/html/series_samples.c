/* Averages the sampler's readings in each bin. */
#include <stdlib.h>

#include "tools/html/series.h"
#include "tools/html/tables.h"
#include "tools/sample/samples.h"
#include "tools/views/bins.h"

#define GAUGES_SHOWN 12
#define LARGEST_READING 1e9

/* One metric of one device, as one process saw it. */
struct readings {
    const struct trace *trace;
    struct sample first;
    double sums[BIN_COUNT];
    uint64_t counts[BIN_COUNT];
};

struct sampling {
    struct axis axis;
    const struct trace *trace;
    uint64_t offset_ns;
    size_t count;
    bool has_more;
    struct readings gauges[GAUGES_SHOWN];
};

static bool is_same_gauge(const struct sample *one, const struct sample *other)
{
    return one->metric == other->metric && one->device == other->device && one->die == other->die &&
           strcmp(one->api, other->api) == 0;
}

static void add_sample(void *context, const struct sample *sample)
{
    struct sampling *sampling = context;
    if (!(sample->value >= 0 && sample->value < LARGEST_READING))
        return;
    const struct trace *trace = sampling->trace;
    if (trace->is_narrowed && (sample->time_ns < trace->from_ns || sample->time_ns >= trace->to_ns))
        return;
    struct readings *gauge = sampling->gauges;
    struct readings *end = gauge + sampling->count;
    while (gauge < end &&
           !(gauge->trace == sampling->trace && is_same_gauge(&gauge->first, sample)))
        gauge++;
    if (gauge == sampling->gauges + GAUGES_SHOWN) {
        sampling->has_more = true;
        return;
    }
    sampling->count += gauge == end;
    gauge->trace = sampling->trace;
    gauge->first = *sample;
    size_t bin = axis_bin(&sampling->axis, sampling->offset_ns + sample->time_ns);
    gauge->sums[bin] += sample->value;
    gauge->counts[bin]++;
}

static void write_gauge(struct json *json, const struct readings *gauge)
{
    uint64_t means[BIN_COUNT];
    for (size_t bin = 0; bin < BIN_COUNT; bin++)
        means[bin] = gauge->counts[bin]
                         ? (uint64_t)(1000 * gauge->sums[bin] / (double)gauge->counts[bin] + 0.5)
                         : NOT_KNOWN;
    json_object(json, NULL, JSON_TIGHT);
    page_name(json, "host", gauge->trace->process.host);
    page_name(json, "api", gauge->first.api);
    json_number(json, "device", gauge->first.device);
    json_text(json, "metric", metric_names[gauge->first.metric]);
    if (gauge->first.die != NOT_KNOWN)
        json_number(json, "die", gauge->first.die);
    json_numbers(json, "thousandths", means, BIN_COUNT);
    json_end(json);
}

void series_write_samples(struct json *json, const struct analysis *analysis)
{
    const struct inputs *inputs = analysis->inputs;
    struct sampling *sampling = must_have(calloc(1, sizeof(*sampling)));
    sampling->axis = axis_over(&analysis->recorded);
    uint64_t origin_unix_ns = traces_origin_unix_ns(inputs->traces, inputs->count);
    for (size_t i = 0; i < inputs->count && !sampling->has_more; i++) {
        sampling->trace = &inputs->traces[i];
        sampling->offset_ns = trace_offset_ns(sampling->trace, origin_unix_ns);
        samples_each(sampling->trace, add_sample, sampling);
    }
    json_array(json, "gauges", JSON_LINES);
    for (size_t i = 0; i < sampling->count; i++)
        write_gauge(json, &sampling->gauges[i]);
    json_end(json);
    json_bool(json, "has_more_gauges", sampling->has_more);
    free(sampling);
}
