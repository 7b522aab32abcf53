/* Describes one process as a JSON object. */
#include "dump/read/annotations.h"
#include "dump/results/results.h"

/* What is known to be lost is only a part, if the trace's end is missing too. */
static void write_loss(struct json *json, const char *key, const struct trace *trace,
                       uint64_t number)
{
    json_number(json, key, trace_knows_calls(trace) ? number : NOT_KNOWN);
}

static void write_categories(struct json *json, const struct totals *totals)
{
    json_object(json, "categories", JSON_LINES);
    for (unsigned i = 1; i <= CATEGORY_COUNT; i++) {
        enum category category = (enum category)(i % CATEGORY_COUNT); /* "other" goes last */
        uint64_t count = 0;
        uint64_t unique = 0;
        VECTOR_EACH (struct total, total, totals->items) {
            count += total->category == category ? total->calls : 0;
            unique += total->category == category;
        }
        json_object(json, category_words[category], JSON_SPACED);
        json_number(json, "count", count);
        json_number(json, "unique", unique);
        json_end(json);
    }
    json_end(json);
}

static void write_windows(struct json *json, const struct trace *trace)
{
    json_number(json, "recorded_ns", trace->recorded_ns);
    json_array(json, "windows", JSON_LINES);
    VECTOR_EACH (struct period, window, trace->windows) {
        json_object(json, NULL, JSON_SPACED);
        json_number(json, "start_ns", window->start_ns);
        json_number(json, "end_ns", window->end_ns);
        json_end(json);
    }
    json_end(json);
}

static void write_annotations(struct json *json, const struct trace *trace)
{
    struct annotation_counts counts = annotations_count_exactly(trace);
    json_number(json, "ranges", counts.ranges);
    json_number(json, "marks", counts.marks);
    json_number(json, "steps", counts.steps);
    json_number(json, "operators", counts.operators);
    json_number(json, "unclosed_ranges", counts.unclosed);
    json_number(json, "stray_range_ends", counts.stray_ends);
    write_loss(json, "dropped_annotations", trace, annotations_dropped(trace));
}

static void write_in_flight(struct json *json, const struct trace *trace)
{
    json_array(json, "in_flight", JSON_LINES);
    VECTOR_EACH (struct thread_call, open, trace->open) {
        const struct call *call = &open->call;
        json_object(json, NULL, JSON_SPACED);
        json_number(json, "tid", open->tid);
        json_text(json, "function", trace_text(trace, trace_function(trace, call->function).name));
        json_number(json, "start_ns", trace_time(trace, call->start));
        if (call_has(call, FIELD_KERNEL))
            json_text(json, "kernel", trace_string(trace, call_get(call, FIELD_KERNEL, 0)));
        if (call_has(call, FIELD_BYTES))
            out_format(json_value(json, "bytes"), "%lu", call_get(call, FIELD_BYTES, 0));
        json_end(json);
    }
    json_end(json);
}

static void write_unseen(struct json *json, const struct trace *trace)
{
    json_array(json, "unseen", JSON_LINES);
    VECTOR_EACH (uint32_t, offset, trace->unseen)
        if (*offset)
            json_text(json, NULL, trace_text(trace, *offset));
    json_end(json);
}

void profile_write_json(struct json *json, const struct trace *trace, const struct totals *totals)
{
    const struct process *process = &trace->process;
    json_object(json, NULL, JSON_LINES);
    json_text(json, "program", process->program);
    json_number(json, "pid", process->pid);
    json_text(json, "host", process->host);
    json_number(json, "rank", process->rank);
    json_text(json, "run", process->run);
    json_number(json, "start_unix_ns", process->origin.unix_ns);
    json_number(json, "wall_ns", trace->wall_ns);
    json_text(json, "level", level_words[process->level]);
    json_number(json, "calls", trace->calls);
    json_bool(json, "complete", trace_knows_calls(trace));
    json_number(json, "counted_only", trace->counted_only);
    write_loss(json, "dropped", trace, trace_dropped(trace));
    json_number(json, "device_operations", process->device_time ? trace->spans : NOT_KNOWN);
    write_loss(json, "device_uncollected", trace,
               process->device_time ? trace_uncollected(trace) : NOT_KNOWN);
    json_bool(json, "clean_exit", trace->ending.clean);
    json_number(json, "exit_status", trace->ending.status);
    json_number(json, "signal", trace->ending.signal);
    json_number(json, "overhead_ns", trace->overhead_ns);
    json_number(json, "threads", trace->threads);
    json_number(json, "contexts", trace->contexts);
    write_windows(json, trace);
    write_annotations(json, trace);
    write_categories(json, totals);
    write_in_flight(json, trace);
    write_unseen(json, trace);
    json_end(json);
}
