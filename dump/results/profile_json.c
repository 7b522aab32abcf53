/* Describes one process as a JSON object. */
#include "dump/read/annotations.h"
#include "dump/results/results.h"

static void write_text(struct out *out, const char *key, const char *text)
{
    out_format(out, "  \"%s\": ", key);
    out_json(out, text);
    out_text(out, ",\n");
}

static void write_number(struct out *out, const char *key, uint64_t number)
{
    if (number == NOT_KNOWN)
        out_format(out, "  \"%s\": null,\n", key);
    else
        out_format(out, "  \"%s\": %lu,\n", key, number);
}

/* What is known to be lost is only a part, if the trace's end is missing too. */
static void write_loss(struct out *out, const char *key, const struct trace *trace, uint64_t number)
{
    write_number(out, key, trace_knows_calls(trace) ? number : NOT_KNOWN);
}

static void write_categories(struct out *out, const struct totals *totals)
{
    out_text(out, "  \"categories\": {");
    for (unsigned i = 1; i <= CATEGORY_COUNT; i++) {
        enum category category = (enum category)(i % CATEGORY_COUNT); /* "other" goes last */
        uint64_t count = 0;
        uint64_t unique = 0;
        VECTOR_EACH (struct total, total, totals->items) {
            count += total->category == category ? total->calls : 0;
            unique += total->category == category;
        }
        out_format(out, "%s\n    \"%s\": {\"count\": %lu, \"unique\": %lu}", i > 1 ? "," : "",
                   category_words[category], count, unique);
    }
    out_text(out, "\n  },\n");
}

static void write_windows(struct out *out, const struct trace *trace)
{
    const char *separator = "";
    write_number(out, "recorded_ns", trace->recorded_ns);
    out_text(out, "  \"windows\": [");
    VECTOR_EACH (struct period, window, trace->windows) {
        out_format(out, "%s\n    {\"start_ns\": %lu, \"end_ns\": %lu}", separator, window->start_ns,
                   window->end_ns);
        separator = ",";
    }
    out_text(out, *separator ? "\n  ],\n" : "],\n");
}

static void write_annotations(struct out *out, const struct trace *trace)
{
    struct annotation_counts counts = annotations_count_exactly(trace);
    write_number(out, "ranges", counts.ranges);
    write_number(out, "marks", counts.marks);
    write_number(out, "steps", counts.steps);
    write_number(out, "operators", counts.operators);
    write_number(out, "unclosed_ranges", counts.unclosed);
    write_number(out, "stray_range_ends", counts.stray_ends);
    write_loss(out, "dropped_annotations", trace, annotations_dropped(trace));
}

static void write_in_flight(struct out *out, const struct trace *trace)
{
    const char *separator = "";
    out_text(out, "  \"in_flight\": [");
    VECTOR_EACH (struct thread_call, open, trace->open) {
        const struct call *call = &open->call;
        out_format(out, "%s\n    {\"tid\": %lu, \"function\": ", separator, open->tid);
        out_json(out, trace_text(trace, trace_function(trace, call->function).name));
        out_format(out, ", \"start_ns\": %lu", trace_time(trace, call->start));
        if (call_has(call, FIELD_KERNEL)) {
            out_text(out, ", \"kernel\": ");
            out_json(out, trace_string(trace, call_get(call, FIELD_KERNEL, 0)));
        }
        if (call_has(call, FIELD_BYTES))
            out_format(out, ", \"bytes\": %lu", call_get(call, FIELD_BYTES, 0));
        out_text(out, "}");
        separator = ",";
    }
    out_text(out, *separator ? "\n  ],\n" : "],\n");
}

static void write_unseen(struct out *out, const struct trace *trace)
{
    const char *separator = "";
    out_text(out, "  \"unseen\": [");
    VECTOR_EACH (uint32_t, offset, trace->unseen) {
        if (!*offset)
            continue;
        out_format(out, "%s\n    ", separator);
        out_json(out, trace_text(trace, *offset));
        separator = ",";
    }
    out_text(out, *separator ? "\n  ]\n" : "]\n");
}

void profile_write_json(struct out *out, const struct trace *trace, const struct totals *totals)
{
    const struct process *process = &trace->process;
    out_text(out, "{\n");
    write_text(out, "program", process->program);
    write_number(out, "pid", process->pid);
    write_text(out, "host", process->host);
    write_number(out, "rank", process->rank);
    write_text(out, "run", process->run);
    write_number(out, "start_unix_ns", process->origin.unix_ns);
    write_number(out, "wall_ns", trace->wall_ns);
    write_text(out, "level", level_words[process->level]);
    write_number(out, "calls", trace->calls);
    out_format(out, "  \"complete\": %s,\n", trace_knows_calls(trace) ? "true" : "false");
    write_number(out, "counted_only", trace->counted_only);
    write_loss(out, "dropped", trace, trace_dropped(trace));
    write_number(out, "device_operations", process->device_time ? trace->spans : NOT_KNOWN);
    write_loss(out, "device_uncollected", trace,
               process->device_time ? trace_uncollected(trace) : NOT_KNOWN);
    out_format(out, "  \"clean_exit\": %s,\n", trace->ending.clean ? "true" : "false");
    write_number(out, "exit_status", trace->ending.status);
    write_number(out, "signal", trace->ending.signal);
    write_number(out, "overhead_ns", trace->overhead_ns);
    write_number(out, "threads", trace->threads);
    write_number(out, "contexts", trace->contexts);
    write_windows(out, trace);
    write_annotations(out, trace);
    write_categories(out, totals);
    write_in_flight(out, trace);
    write_unseen(out, trace);
    out_text(out, "}");
}
