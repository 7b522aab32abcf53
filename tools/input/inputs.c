/* Loads the traces that were found, and says what is wrong with them. */
#include "tools/input/inputs.h"

#include <stdlib.h>
#include <sys/utsname.h>

#include "dump/read/annotations.h"
#include "tools/base/messages.h"
#include "tools/base/progress.h"
#include "tools/base/units.h"
#include "tools/input/paused.h"

static int by_start(const void *one, const void *other)
{
    const struct process *a = &((const struct trace *)one)->process;
    const struct process *b = &((const struct trace *)other)->process;
    return (a->origin.unix_ns > b->origin.unix_ns) - (a->origin.unix_ns < b->origin.unix_ns);
}

void traces_sort_by_start(struct trace *traces, size_t count)
{
    if (count)
        qsort(traces, count, sizeof(*traces), by_start);
}

bool process_is_on_this_host(const struct process *process)
{
    struct utsname system;
    return uname(&system) == 0 && strcmp(system.nodename, process->host) == 0;
}

static void warn_of_lost_live_files(const struct trace *trace)
{
    const struct process *process = &trace->process;
    OUT_STRING(since, 128);
    if (trace->checkpoint.clock.ticks)
        out_format(&since, "its last checkpoint, at %s,",
                   readable_time(trace_time(trace, trace->checkpoint.clock.ticks)).text);
    else
        out_text(&since, trace->calls ? "its last spill" : "its start");
    if (trace->had_private)
        say("warning: %s could not keep all its live files: the calls since %s are unknown",
            trace->folder.path, out_string(&since));
    else if (trace->has_end || trace->has_live_files || process_is_on_this_host(process))
        say("warning: the live files of %s are gone from " LIVE_ELSEWHERE
            ": the calls since %s are unknown",
            trace->folder.path, out_string(&since));
    else
        say("warning: %s has no end, and its live files are on %s: the calls since %s are unknown; "
            "run 'acceltap recover' there",
            trace->folder.path, process->host, out_string(&since));
}

void trace_warn(const struct trace *trace)
{
    const char *path = trace->folder.path;
    bool is_cut = !trace->has_end && !trace->has_live_files;
    if (trace->damaged_bytes && is_cut)
        say("warning: %s is damaged: %s bytes cannot be read, and its end is missing: only %s "
            "calls are left",
            path, readable_count(trace->damaged_bytes).text, readable_count(trace->calls).text);
    else if (trace->damaged_bytes)
        say("warning: %s is damaged: %s bytes cannot be read, and the rows of %s calls are missing",
            path, readable_count(trace->damaged_bytes).text,
            readable_count(trace_dropped(trace)).text);
    else if (is_cut && !trace->process.live_is_elsewhere && !trace->ends_at_checkpoint)
        say("warning: %s is cut short: it has no end, so any calls after the first %s are missing",
            path, readable_count(trace->calls).text);
    else if (is_cut || trace->ends_at_checkpoint)
        warn_of_lost_live_files(trace);
    if (trace->damaged_rings)
        say("warning: %s is damaged: the latest calls of %lu thread%s cannot be read", path,
            trace->damaged_rings, plural(trace->damaged_rings));
}

/* A copied folder holds the same calls again. */
static void drop_copies(struct inputs *inputs)
{
    size_t kept = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        const struct trace *trace = &inputs->traces[i];
        const struct trace *last = kept ? &inputs->traces[kept - 1] : NULL;
        if (last && trace->process.id && trace->process.id == last->process.id &&
            strcmp(trace->file, last->file) == 0)
            say("leaving out %s: it is the same process as %s", trace->folder.path,
                last->folder.path);
        else
            inputs->traces[kept++] = *trace;
    }
    inputs->count = kept;
}

/*
 * A merge turns to another trace at every row, and would miss the cache in its names each time.
 * Ranks mostly have the same names, so they borrow them from a recent trace, which has the
 * capacity.
 */
static void share_names(struct trace *trace, const struct trace *first)
{
    enum { LENDERS = 16 };
    static const size_t tables[] = {offsetof(struct trace, functions),
                                    offsetof(struct trace, strings), offsetof(struct trace, text)};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        struct vector *own = (void *)((char *)trace + tables[i]);
        for (const struct trace *other = trace - LESSER(trace - first, LENDERS);
             other < trace && own->size && own->capacity; other++) {
            const struct vector *lent = (const void *)((const char *)other + tables[i]);
            if (lent->size != own->size || memcmp(lent->data, own->data, own->size) != 0)
                continue;
            vector_free(own);
            *own = (struct vector){lent->data, .size = lent->size};
        }
    }
}

bool inputs_load(struct inputs *inputs)
{
    traces_sort_by_start(inputs->traces, inputs->count);
    drop_copies(inputs);
    for (size_t i = 0; i < inputs->count; i++) {
        struct trace *trace = &inputs->traces[i];
        OUT_STRING(why, MESSAGE_SIZE);
        progress_show("opening traces", i, inputs->count);
        if (trace_load(trace, true, &why) != 0) {
            say("cannot read %s: %s", trace->folder.path, out_string(&why));
            return false;
        }
        trace->folder.witness = NULL; /* several threads may read it */
        trace_warn(trace);
        if (inputs->count > 1)
            trace_compact(trace);
        share_names(trace, inputs->traces);
    }
    progress_show(NULL, 0, 0);
    paused_set_aside(inputs);
    return true;
}

void inputs_open(struct inputs *inputs, char **paths, bool all_runs)
{
    enum { NAMED = 3 };
    *inputs = (struct inputs){0};
    for (; *paths; paths++)
        inputs_find(inputs, *paths, all_runs);
    if (!inputs_load(inputs))
        exit(EXIT_USAGE);
    if (inputs->paused.size) {
        OUT_STRING(sentence, MESSAGE_SIZE);
        paused_describe(&sentence, inputs);
        say("warning: %s", out_string(&sentence));
    } else if (inputs->count && trace_stayed_paused(inputs->traces)) {
        say("warning: recording was never started, so no work is counted");
    }
    if (inputs->count < 2)
        return;
    OUT_STRING(names, 1024);
    for (size_t i = 0; i < LESSER(inputs->count, NAMED); i++)
        out_format(&names, "%s%s", i ? ", " : "", inputs->traces[i].name);
    if (inputs->count > NAMED)
        out_format(&names, " and %zu more", inputs->count - NAMED);
    bool is_one_run = true;
    for (size_t i = 1; i < inputs->count; i++)
        is_one_run &= strcmp(inputs->traces[i].process.run, inputs->traces[0].process.run) == 0;
    if (!is_one_run && !all_runs)
        out_text(&names, "; they are of different runs, which 'acceltap diff' compares");
    say("merging %zu traces: %s", inputs->count, out_string(&names));
}

uint64_t inputs_sum(const struct inputs *inputs, uint64_t (*figure)(const struct trace *trace))
{
    uint64_t sum = 0;
    for (size_t i = 0; i < inputs->count; i++)
        sum += figure(&inputs->traces[i]);
    return sum;
}

uint64_t trace_keeps_calls(const struct trace *trace)
{
    return trace->process.level >= LEVEL_CALLS;
}

uint64_t trace_range_count(const struct trace *trace)
{
    return annotations_count(trace).ranges;
}

uint64_t trace_step_count(const struct trace *trace)
{
    return annotations_count(trace).steps;
}

void inputs_warn_of_missing_stacks(const struct inputs *inputs)
{
    size_t without = inputs->count - inputs_sum(inputs, trace_keeps_stacks);
    if (without)
        say("warning: %zu trace%s recorded without call stacks", without,
            without == 1 ? " was" : "s were");
}

void inputs_free(struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        trace_free(&inputs->traces[i]);
    VECTOR_EACH (struct trace, trace, inputs->paused)
        trace_free(trace);
    vector_free(&inputs->paused);
    free(inputs->traces);
    set_free(&inputs->seen);
    if (inputs->whole)
        inputs_free(inputs->whole);
    free(inputs->whole);
    *inputs = (struct inputs){0};
}
