/* One line for each process, kind and device that was active in an interval. */
#include "dump/base/json.h"
#include "tools/monitor/monitor.h"

/* A pipe keeps a write of this size whole, so several writers can share it. */
#define LINE_ROOM (PIPE_BUF / 2)

static void write_device_time(struct json *json, const struct figures *figures)
{
    if (!figures->of[SPANS])
        return;
    json_number(json, "deviceDuration", figures->of[SPAN_TIME]);
    json_number(json, "deviceCount", figures->of[SPANS]);
}

static void write_directions(struct json *json, const struct ledger_line *line,
                             const struct ledger_line *end)
{
    json_object(json, "directions", JSON_TIGHT);
    for (; line < end; line++) {
        if (figures_are_idle(&line->fresh))
            continue;
        json_object(json, line->direction ? direction_words[line->direction] : "unknown",
                    JSON_TIGHT);
        json_number(json, "duration", line->fresh.of[TIME]);
        json_number(json, "count", line->fresh.of[CALLS]);
        json_number(json, "bytes", line->fresh.of[BYTES]);
        write_device_time(json, &line->fresh);
        json_end(json);
    }
    json_end(json);
}

static void write_process(struct json *json, const struct watched *watched)
{
    json_number(json, "pid", watched->process.pid);
    json_text(json, "host", watched->process.host);
    if (watched->process.rank != NOT_KNOWN)
        json_number(json, "rank", watched->process.rank);
    if (watched->state == STATE_SPILLED)
        json_number(json, "asOfSpill", watched_spill_unix_ns(watched));
}

void jsonl_write(struct out *out, const struct watched *watched, uint64_t unix_ns)
{
    const struct ledger_line *lines = watched->ledger.lines;
    size_t count = watched->ledger.line_count;
    for (size_t first = 0, end = 0; first < count; first = end) {
        const struct ledger_line *line = &lines[first];
        struct figures sum = {{0}};
        while (end < count && lines[end].kind == line->kind && lines[end].device == line->device)
            figures_add(&sum, &lines[end++].fresh, 1);
        if (figures_are_idle(&sum))
            continue;
        if (out->size > LINE_ROOM)
            out_flush(out);
        struct json json = {.out = out};
        json_object(&json, NULL, JSON_TIGHT);
        json_text(&json, "kind", kind_labels[line->kind]);
        json_signed(&json, "deviceId", line->device);
        json_number(&json, "duration", sum.of[TIME]);
        json_number(&json, "timestamp", unix_ns);
        json_number(&json, "count", sum.of[CALLS]);
        json_number(&json, "bytes", sum.of[BYTES]);
        write_process(&json, watched);
        write_device_time(&json, &sum);
        if (line->kind == KIND_MEMCPY)
            write_directions(&json, line, lines + end);
        json_end(&json);
        out_text(out, "\n");
    }
}
