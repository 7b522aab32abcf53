/* Words the latest samples of threads that have long made no call. */
#include "tools/summary/no_call.h"

#include "tools/base/render.h"
#include "tools/base/units.h"
#include "tools/sample/host_samples.h"

#define LEAST_NS 500000000
#define LINES_SHOWN 3

/* The samples are written now and then, so a thread may have made calls since. */
static bool has_moved_on(const struct trace *trace, const struct host_sample *sample)
{
    const struct vector *lists[] = {&trace->open, &trace->recent};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        VECTOR_EACH (const struct thread_call, each, *lists[i])
            if (each->tid == sample->tid && trace_time(trace, each->call.start) > sample->time_ns)
                return true;
    return false;
}

static void write_line(struct out *out, const struct trace *trace, const struct host_place *place,
                       const struct host_sample *sample, bool names_process)
{
    out_style(out, STYLE_ALERT);
    out_text(out, "no call  ");
    out_style(out, STYLE_PLAIN);
    if (names_process && trace->process.rank != NOT_KNOWN)
        out_format(out, "rank %lu, ", trace->process.rank);
    if (names_process)
        out_format(out, "process %lu, ", trace->process.pid);
    out_format(out, "thread %u: none for at least %s; ", sample->tid,
               readable_time(sample->weight_ns).text);
    out_host_place(out, place);
    out_text(out, " ");
    out_activity(out, place, sample->state != 'R');
    out_text(out, "\n");
}

/* Beside a thread that is in a call, only the main one is of interest. */
size_t no_call_write(struct out *out, const struct inputs *inputs)
{
    size_t count = 0;
    for (const struct trace *trace = inputs->traces; trace < inputs->traces + inputs->count;
         trace++) {
        if (trace->ending.clean || trace->is_narrowed)
            continue;
        struct host_samples samples;
        host_samples_load(&samples, trace, 0);
        VECTOR_EACH (const struct host_sample, sample, samples.latest)
            if (sample->weight_ns >= LEAST_NS && !has_moved_on(trace, sample) &&
                (sample->tid == trace->process.pid || !trace->open.size) && count++ < LINES_SHOWN)
                write_line(out, trace, host_sample_place(&samples, sample), sample,
                           inputs->count > 1);
        host_samples_free(&samples);
    }
    if (count > LINES_SHOWN)
        out_format(out, "no call  and %s more thread%s\n", readable_count(count - LINES_SHOWN).text,
                   plural(count - LINES_SHOWN));
    return LESSER(count, LINES_SHOWN + 1);
}
