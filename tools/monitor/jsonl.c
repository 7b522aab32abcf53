/* One line for each process, kind and device that was active in an interval. */
#include "tools/monitor/monitor.h"

/* A pipe keeps a write of this size whole, so several writers can share it. */
#define LINE_ROOM (PIPE_BUF / 2)

static void write_device_time(struct out *out, const struct figures *figures)
{
    if (figures->of[SPANS])
        out_format(out, ",\"deviceDuration\":%lu,\"deviceCount\":%lu", figures->of[SPAN_TIME],
                   figures->of[SPANS]);
}

static void write_directions(struct out *out, const struct ledger_line *line,
                             const struct ledger_line *end)
{
    out_text(out, ",\"directions\":{");
    for (const char *comma = ""; line < end; line++) {
        const uint64_t *of = line->fresh.of;
        if (figures_are_idle(&line->fresh))
            continue;
        out_format(out, "%s\"%s\":{\"duration\":%lu,\"count\":%lu,\"bytes\":%lu", comma,
                   line->direction ? direction_words[line->direction] : "unknown", of[TIME],
                   of[CALLS], of[BYTES]);
        write_device_time(out, &line->fresh);
        out_text(out, "}");
        comma = ",";
    }
    out_text(out, "}");
}

static void write_process(struct out *out, const struct watched *watched)
{
    out_text(out, ",\"host\":");
    out_json(out, watched->process.host);
    if (watched->process.rank != NOT_KNOWN)
        out_format(out, ",\"rank\":%lu", watched->process.rank);
    if (watched->state == STATE_SPILLED)
        out_format(out, ",\"asOfSpill\":%lu", watched_spill_unix_ns(watched));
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
        out_format(out,
                   "{\"kind\":\"%s\",\"deviceId\":%d,\"duration\":%lu,\"timestamp\":%lu,"
                   "\"count\":%lu,\"bytes\":%lu,\"pid\":%lu",
                   kind_labels[line->kind], line->device, sum.of[TIME], unix_ns, sum.of[CALLS],
                   sum.of[BYTES], watched->process.pid);
        write_process(out, watched);
        write_device_time(out, &sum);
        if (line->kind == KIND_MEMCPY)
            write_directions(out, line, lines + end);
        out_text(out, "}\n");
    }
}
