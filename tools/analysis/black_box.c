/* Words the open calls that a trace holds. */
#include "tools/analysis/black_box.h"

#include "tools/render.h"
#include "tools/symbols/sources.h"
#include "tools/units.h"

#define CALLS_BEFORE 4
#define NAME_WIDTH 60

static void write_call(struct out *out, const struct trace *trace, const struct call *call)
{
    out_name(out, trace_text(trace, trace_function(trace, call->function).name), NAME_WIDTH);
    if (call_has(call, FIELD_KERNEL)) {
        out_text(out, " (");
        out_name(out, trace_string(trace, call_get(call, FIELD_KERNEL, 0)), NAME_WIDTH);
        out_text(out, ")");
    } else if (call_has(call, FIELD_BYTES)) {
        uint64_t direction = call_get(call, FIELD_DIRECTION, DIRECTION_NONE) % DIRECTION_COUNT;
        out_format(out, " (%s%s%s)", readable_bytes(call_get(call, FIELD_BYTES, 0)).text,
                   direction ? " " : "", direction_words[direction]);
    }
    if (call_is(call, FLAG_FAILED))
        out_format(out, " [failed: %ld]", zigzag_decode(call_get(call, FIELD_STATUS, 0)));
}

static void write_thread(struct out *out, struct sources *sources,
                         const struct thread_call *outermost, const struct thread_call *innermost,
                         bool names_process)
{
    const struct trace *trace = sources->trace;
    struct source caller = sources_caller(sources, call_get(&innermost->call, FIELD_STACK, 0));
    bool is_exact = trace_knows_wall(trace);
    uint64_t start_ns = trace_time(trace, innermost->call.start);
    uint64_t age_ns = trace->wall_ns - LESSER(start_ns, trace->wall_ns);
    out_style(out, STYLE_ALERT);
    out_text(out, "in call  ");
    out_style(out, STYLE_PLAIN);
    if (names_process)
        out_format(out, "process %lu, ", trace->process.pid);
    out_format(out, "thread %lu: ", innermost->tid);
    write_call(out, trace, &innermost->call);
    if (is_exact || age_ns)
        out_format(out, " for %s%s,", is_exact ? "" : "at least ", readable_time(age_ns).text);
    out_format(out, " entered at %s", readable_time(start_ns).text);
    if (outermost != innermost) {
        out_text(out, ", inside ");
        write_call(out, trace, &outermost->call);
    }
    if (caller.function) {
        out_text(out, ", from ");
        out_source(out, &caller);
    }
    out_text(out, "\n");
}

/* Both lists are in the order of the rings, so `next` only moves forward. */
static bool write_calls_before(struct out *out, const struct trace *trace, uint64_t ring,
                               size_t *next)
{
    const struct thread_call *recent = VECTOR_ITEMS(trace->recent, struct thread_call);
    size_t count = VECTOR_COUNT(trace->recent, struct thread_call);
    while (*next < count && recent[*next].ring < ring)
        ++*next;
    size_t first = *next;
    while (*next < count && recent[*next].ring == ring)
        ++*next;
    if (first == *next)
        return false;
    out_text(out, "         after ");
    for (size_t i = *next - LESSER(*next - first, CALLS_BEFORE); i < *next; i++) {
        write_call(out, trace, &recent[i].call);
        out_text(out, i + 1 < *next ? ", " : "\n");
    }
    return true;
}

size_t black_box_write(struct out *out, const struct inputs *inputs)
{
    size_t lines = 0;
    for (const struct trace *trace = inputs->traces; trace < inputs->traces + inputs->count;
         trace++) {
        const struct thread_call *open = VECTOR_ITEMS(trace->open, struct thread_call);
        size_t count = VECTOR_COUNT(trace->open, struct thread_call);
        size_t next_recent = 0;
        struct sources sources = {.trace = trace};
        for (size_t first = 0, last = 0; first < count; first = ++last) {
            while (last + 1 < count && open[last + 1].ring == open[first].ring)
                last++;
            write_thread(out, &sources, &open[first], &open[last], inputs->count > 1);
            lines += 1 + write_calls_before(out, trace, open[first].ring, &next_recent);
        }
        sources_free(&sources);
    }
    return lines;
}
