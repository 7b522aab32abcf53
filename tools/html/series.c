/* Sweeps the calls once, into bins. */
#include "tools/html/series.h"

#include <stdlib.h>

#include "dump/base/heap.h"
#include "dump/base/words.h"
#include "tools/base/messages.h"
#include "tools/base/progress.h"
#include "tools/html/json.h"
#include "tools/stream/busy.h"
#include "tools/stream/scoped_rows.h"

#define DEVICES_SHOWN 8

struct device_bins {
    struct vector waiting; /* a heap of {start, end}: spans that later ones may yet precede */
    uint64_t covered_ns;
    uint64_t busy_ns[BIN_COUNT];
};

/* A thread's latest copy, held back because a call inside it may bring its device time. */
struct copy {
    uint64_t bytes;
    uint64_t direction;
    uint64_t from_ns;
    uint64_t to_ns;
};

struct series {
    struct axis axis;
    const struct trace *traces;
    uint64_t origin_unix_ns;
    uint64_t *covered_ns; /* for each trace */
    struct devices_busy busy;
    struct map devices;   /* struct device_use * to struct device_bins * */
    struct vector copies; /* struct copy, by thread */
    uint64_t call_ns[CATEGORY_COUNT][BIN_COUNT];
    uint64_t bytes[DIRECTION_COUNT][BIN_COUNT];
};

static void add_call(struct series *series, const struct row *row, enum category category)
{
    const struct trace *trace = row->trace;
    uint64_t end_ns = row->start_ns + row->duration_ns;
    if (UNLIKELY(row_is_running(row)))
        end_ns = trace_offset_ns(trace, series->origin_unix_ns) + trace->wall_ns;
    bins_cover(series->call_ns[category], series->axis, &series->covered_ns[trace - series->traces],
               row->start_ns, end_ns);
}

/* No span starts before its call, so those that start by the present row's time are in order. */
static void settle(struct device_bins *device, struct axis axis, uint64_t now_ns)
{
    struct pair *spans = VECTOR_ITEMS(device->waiting, struct pair);
    for (; device->waiting.size && spans->key <= now_ns; device->waiting.size -= sizeof(*spans)) {
        bins_cover(device->busy_ns, axis, &device->covered_ns, spans->key, spans->value);
        heap_pop(spans, VECTOR_COUNT(device->waiting, struct pair), NULL);
    }
}

static struct device_bins *bins_of(struct series *series, const struct device_use *use)
{
    uint64_t *known = map_at(&series->devices, (uintptr_t)use, 0);
    must(series->devices.error);
    if (!*known)
        *known = (uintptr_t)must_have(calloc(1, sizeof(struct device_bins)));
    return (struct device_bins *)*known;
}

static void add_span(struct series *series, const struct timed_row *timed)
{
    struct device_queue *queue = busy_queue_of(&series->busy, timed->row);
    if (!queue)
        return;
    struct device_bins *device = bins_of(series, queue->use);
    settle(device, series->axis, timed->row->start_ns);
    size_t count = VECTOR_COUNT(device->waiting, struct pair);
    must_have(vector_grow(&device->waiting, sizeof(struct pair)));
    heap_push(VECTOR_ITEMS(device->waiting, struct pair), count,
              (struct pair){timed->span_start_ns, timed->span_start_ns + timed->span_ns}, NULL);
}

static void settle_copy(struct series *series, const struct copy *copy)
{
    bins_spread(series->bytes[copy->direction < DIRECTION_COUNT ? copy->direction : DIRECTION_NONE],
                series->axis, copy->from_ns, copy->to_ns, copy->bytes);
}

static void add_copy(struct series *series, const struct scoped_row *each)
{
    const struct timed_row *timed = each->timed;
    const struct row *row = timed->row;
    while (VECTOR_COUNT(series->copies, struct copy) <= each->thread->number)
        must(vector_append(&series->copies, &(struct copy){0}, sizeof(struct copy)));
    struct copy *copy = &VECTOR_ITEMS(series->copies, struct copy)[each->thread->number];
    if (each->effort.bytes) {
        settle_copy(series, copy);
        *copy =
            (struct copy){each->effort.bytes, call_get(&row->call, FIELD_DIRECTION, DIRECTION_NONE),
                          row->start_ns, row->start_ns + row->duration_ns};
    } else if (!call_get(&row->call, FIELD_DEPTH, 0) || row->start_ns > each->thread->copy.end_ns) {
        return;
    }
    if (timed->has_span) {
        copy->from_ns = timed->span_start_ns;
        copy->to_ns = timed->span_start_ns + timed->span_ns;
    }
}

static uint64_t sum_of(const uint64_t *bins)
{
    uint64_t sum = 0;
    for (size_t bin = 0; bin < BIN_COUNT; bin++)
        sum += bins[bin];
    return sum;
}

/* Leaves out the series that are empty. */
static void write_by_word(struct out *out, const char *key, uint64_t (*series)[BIN_COUNT],
                          const char *const *words, size_t count)
{
    out_format(out, "\"%s\":{", key);
    const char *separator = "";
    for (size_t i = 0; i < count; i++) {
        if (!sum_of(series[i]))
            continue;
        out_format(out, "%s\"%s\":", separator, words[i]);
        json_numbers(out, series[i], BIN_COUNT);
        separator = ",\n";
    }
    out_text(out, "},\n");
}

static void write_device(struct out *out, const struct device_use *use, const uint64_t *busy_ns)
{
    out_text(out, "{\"host\":");
    json_name(out, use->host);
    out_text(out, ",\"api\":");
    json_name(out, use->device.api);
    out_text(out, ",\"name\":");
    json_name(out, use->device.name);
    out_format(out, ",\"device\":%lu,\"busy_ns\":", use->device.ordinal);
    json_numbers(out, busy_ns, BIN_COUNT);
    out_text(out, "}");
}

/* Writes the busiest and the sum of all, and frees their bins. */
static void finish_devices(struct out *out, struct series *series)
{
    VECTOR_EACH (struct pair, item, series->busy.uses) {
        struct device_bins *device = bins_of(series, (const void *)item->value);
        settle(device, series->axis, UINT64_MAX);
        item->key = ~sum_of(device->busy_ns);
    }
    must(pairs_sort_vector(&series->busy.uses));
    uint64_t all_ns[BIN_COUNT] = {0};
    size_t count = 0;
    out_text(out, "\"devices\":[");
    VECTOR_EACH (struct pair, item, series->busy.uses) {
        struct device_bins *device = bins_of(series, (const void *)item->value);
        for (size_t bin = 0; bin < BIN_COUNT; bin++)
            all_ns[bin] += device->busy_ns[bin];
        if (count < DEVICES_SHOWN) {
            out_text(out, count ? ",\n" : "");
            write_device(out, (const void *)item->value, device->busy_ns);
        }
        count++;
        vector_free(&device->waiting);
        free(device);
    }
    out_format(out, "],\n\"device_count\":%zu,\"all_devices_ns\":", count);
    json_numbers(out, all_ns, BIN_COUNT);
    out_text(out, ",\n");
}

int series_write_calls(struct out *out, const struct inputs *inputs, struct axis axis,
                       bool *saw_model)
{
    struct series series = {.axis = axis,
                            .traces = inputs->traces,
                            .origin_unix_ns = traces_origin_unix_ns(inputs->traces, inputs->count),
                            .covered_ns = must_have(calloc(inputs->count, sizeof(uint64_t)))};
    busy_init(&series.busy, inputs);
    struct scoped_rows rows;
    scoped_rows_open(&rows, inputs->traces, inputs->count, progress_show);
    for (const struct scoped_row *each; (each = scoped_rows_next(&rows));) {
        if (each->event != SCOPED_CALL)
            continue;
        const struct row *row = each->timed->row;
        enum category category = trace_function(row->trace, row->call.function).category;
        add_call(&series, row, category);
        *saw_model |= call_has(&row->call, FIELD_MODEL);
        if (each->timed->has_span)
            add_span(&series, each->timed);
        if (category == CATEGORY_MEMCPY)
            add_copy(&series, each);
    }
    VECTOR_EACH (struct copy, copy, series.copies)
        settle_copy(&series, copy);

    write_by_word(out, "call_ns", series.call_ns, category_words, CATEGORY_COUNT);
    write_by_word(out, "bytes", series.bytes, direction_words, DIRECTION_COUNT);
    finish_devices(out, &series);
    free(series.covered_ns);
    busy_free(&series.busy);
    map_free(&series.devices);
    vector_free(&series.copies);
    return scoped_rows_close(&rows);
}
