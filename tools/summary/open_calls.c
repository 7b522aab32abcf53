/* Words the open calls that a trace holds. */
#include "tools/summary/open_calls.h"

#include "dump/read/annotations.h"
#include "tools/base/render.h"
#include "tools/base/units.h"
#include "tools/symbols/sources.h"

#define CALLS_BEFORE 4
#define NAME_WIDTH 60
#define RANGES_SHOWN 4

/* One more is shown rather than counted. */
#define THREADS_SHOWN 3

uint64_t open_calls_age_ns(const struct trace *trace, const struct call *open)
{
    return trace->wall_ns - LESSER(trace_time(trace, open->start), trace->wall_ns);
}

static void write_call(struct out *out, const struct trace *trace, const struct call *call)
{
    out_symbol(out, trace_text(trace, trace_function(trace, call->function).name), NAME_WIDTH);
    if (call_has(call, FIELD_KERNEL)) {
        out_text(out, " (");
        out_symbol(out, trace_string(trace, call_get(call, FIELD_KERNEL, 0)), NAME_WIDTH);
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
    uint64_t age_ns = open_calls_age_ns(trace, &innermost->call);
    out_style(out, STYLE_ALERT);
    out_text(out, "in call  ");
    out_style(out, STYLE_PLAIN);
    if (names_process && trace->process.rank != NOT_KNOWN)
        out_format(out, "rank %lu, ", trace->process.rank);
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

static const char *scope_name(const struct trace *trace, const struct call *scope)
{
    if (scope->function >= ANNOTATION_SHORT)
        return label_name(trace, scope->function - ANNOTATION_SHORT);
    if (scope->function == ANNOTATION_MODEL_LOAD || scope->function == ANNOTATION_MODEL_EXECUTION)
        return trace_string(trace, scope->work.words[ANNOTATION_WORD_MODEL]);
    return label_name(trace, scope->work.words[ANNOTATION_WORD_LABEL]);
}

/* The outermost and the innermost few. */
static bool write_ranges(struct out *out, const struct trace *trace, uint64_t tid)
{
    size_t count = 0;
    VECTOR_EACH (struct thread_call, scope, trace->open_scopes)
        count += scope->tid == tid;
    size_t seen = 0;
    VECTOR_EACH (struct thread_call, scope, trace->open_scopes) {
        if (scope->tid != tid)
            continue;
        if (!seen++ || count - seen < RANGES_SHOWN - 1) {
            out_text(out, seen == 1 ? "         in " : " > ");
            out_name(out, scope_name(trace, &scope->call), NAME_WIDTH);
        } else if (seen == 2) {
            out_text(out, " > ...");
        }
    }
    out_text(out, count ? "\n" : "");
    return count;
}

static size_t count_threads(const struct trace *trace)
{
    size_t count = 0;
    uint64_t ring = UINT64_MAX;
    VECTOR_EACH (struct thread_call, open, trace->open) {
        count += open->ring != ring;
        ring = open->ring;
    }
    return count;
}

size_t open_calls_write(struct out *out, const struct inputs *inputs)
{
    size_t threads = 0;
    for (size_t i = 0; i < inputs->count; i++)
        threads += count_threads(&inputs->traces[i]);
    size_t hidden = threads > THREADS_SHOWN + 1 ? threads - THREADS_SHOWN : 0;
    size_t left = threads - hidden;
    size_t lines = 0;
    for (const struct trace *trace = inputs->traces; left; trace++) {
        const struct thread_call *open = VECTOR_ITEMS(trace->open, struct thread_call);
        size_t count = VECTOR_COUNT(trace->open, struct thread_call);
        size_t next_recent = 0;
        struct sources sources = {.trace = trace};
        for (size_t first = 0, last = 0; first < count && left; first = ++last, left--) {
            while (last + 1 < count && open[last + 1].ring == open[first].ring)
                last++;
            write_thread(out, &sources, &open[first], &open[last], inputs->count > 1);
            lines += 1 + write_ranges(out, trace, open[first].tid);
            lines += write_calls_before(out, trace, open[first].ring, &next_recent);
        }
        sources_free(&sources);
    }
    if (hidden)
        out_format(out, "in call  and %s more threads; 'acceltap report --by thread' lists them\n",
                   readable_count(hidden).text);
    return lines + (hidden > 0);
}

void open_calls_write_caveat(struct out *out, const struct inputs *inputs)
{
    const struct trace *owner = NULL;
    const struct call *longest = NULL;
    uint64_t longest_ns = 0;
    for (const struct trace *trace = inputs->traces; trace < inputs->traces + inputs->count;
         trace++) {
        VECTOR_EACH (struct thread_call, open, trace->open) {
            uint64_t age_ns = open_calls_age_ns(trace, &open->call);
            bool may_matter = !trace_knows_wall(trace) || age_ns > trace->wall_ns / 100;
            if (!may_matter || (longest && age_ns <= longest_ns))
                continue;
            owner = trace;
            longest = &open->call;
            longest_ns = age_ns;
        }
    }
    if (!longest)
        return;
    out_symbol(out, trace_text(owner, trace_function(owner, longest->function).name), NAME_WIDTH);
    out_text(out, owner->is_running ? " has not returned" : " never returned");
    if (trace_knows_wall(owner))
        out_format(out, ": its %s count as wall time, but not in the tables",
                   readable_time(longest_ns).text);
    else
        out_text(out, ", and its length is not known: the times here leave it out");
}
