/* Holds each run against the first. */
#include "tools/compare/likeness.h"

#include "tools/base/messages.h"

/* A run that counted twice would make the noise look smaller than it is. */
static void refuse_repeat(struct likeness *likeness, int side, const char *path,
                          const struct process *process)
{
    struct run_identity {
        int side;
        uint64_t id;
        uint64_t start_ns;
        const char *path;
    } own = {side, process->id, process->origin.unix_ns, path};
    VECTOR_EACH (struct run_identity, seen, likeness->seen)
        if (seen->side == side && seen->id == own.id && seen->start_ns == own.start_ns)
            die("%s and %s are the same run; name each run once", seen->path, path);
    must(vector_append(&likeness->seen, &own, sizeof(own)));
}

/* Under a bare preload, the runs that one script starts all have its id. */
static bool looks_like_several_runs(const struct inputs *inputs)
{
    for (const struct trace *trace = inputs->traces + 1; trace < inputs->traces + inputs->count;
         trace++)
        if (strcmp(trace->process.program, trace[-1].process.program) != 0 ||
            trace->process.origin.unix_ns < trace[-1].process.origin.unix_ns + trace[-1].wall_ns)
            return false;
    return inputs->count > 1;
}

static void tell_gaps(struct likeness *likeness, const char *path, const struct inputs *inputs)
{
    /* Reading has told of damage, and device times concern only a comparison of unlike runs. */
    unsigned gaps = gaps_find(inputs) & ~(GAP_DAMAGED | GAP_NO_DEVICE_TIME | likeness->told_gaps);
    likeness->told_gaps |= gaps;
    for (; gaps; gaps &= gaps - 1) {
        unsigned gap = gaps & -gaps;
        OUT_STRING(text, MESSAGE_SIZE);
        gaps_describe(&text, inputs, gap);
        say("warning: %s %s%s", path, out_string(&text),
            gap & GAPS_IN_ROWS         ? ": kernels and ranges are left out"
            : gap & GAP_DROPPED_RANGES ? ": ranges are left out"
            : gap & GAP_DROPPED_SPANS  ? ": the device times of kernels and ranges are left out"
                                       : "");
    }
}

static void tell_difference(struct likeness *likeness, unsigned bit, bool differs, const char *path,
                            const char *how)
{
    if (differs && !(likeness->told_differences & bit))
        say("warning: %s and %s %s", likeness->first_path, path, how);
    likeness->told_differences |= differs ? bit : 0;
}

/* 0 without CUPTI, 1 with it, and 2 if it has given only some of the times. */
static int source_of(const struct inputs *inputs)
{
    const char *why_not = NULL;
    bool has_tracer = false;
    for (size_t i = 0; i < inputs->count; i++)
        has_tracer |= trace_has_tracer(&inputs->traces[i], &why_not);
    return has_tracer + (has_tracer && why_not);
}

bool likeness_add(struct likeness *likeness, int side, const char *path,
                  const struct inputs *inputs)
{
    const struct process *process = &inputs->traces->process;
    const struct process *first = &likeness->first;
    if (!likeness->first_path)
        *likeness = (struct likeness){.first_path = path,
                                      .first = *process,
                                      .first_count = inputs->count,
                                      .first_source = source_of(inputs)};
    refuse_repeat(likeness, side, path, process);
    if (looks_like_several_runs(inputs))
        say("warning: %s counts as one run, but its %zu processes came one after another; if each "
            "is a run, name each",
            path, inputs->count);
    tell_gaps(likeness, path, inputs);
    tell_difference(likeness, 1, process->level != first->level, path,
                    "were recorded at different levels, which costs different time");
    tell_difference(likeness, 2, process->device_time != first->device_time, path,
                    "differ in --device-time, which costs time: device times are left out");
    tell_difference(likeness, 4, inputs->count != likeness->first_count, path,
                    "have different numbers of processes");
    bool has_other_source = source_of(inputs) != likeness->first_source;
    tell_difference(likeness, 8, has_other_source && process->device_time == first->device_time,
                    path,
                    "have their device times from different sources, so those are left out; "
                    "ACCELTAP_DEVICE_TIME=events makes them alike");
    return !has_other_source;
}
