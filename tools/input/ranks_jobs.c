/* Tells jobs apart that got one id, as under MPICH, or torchrun with its default port. */
#include "preload/options/output_pattern.h"
#include "tools/cli/command.h"
#include "tools/ranks/ranks.h"

static uint64_t start_of(const struct trace *trace)
{
    return trace->process.origin.unix_ns;
}

static uint64_t end_of(const struct trace *peeked)
{
    struct trace trace = *peeked;
    OUT_STRING(why, MESSAGE_SIZE);
    uint64_t wall_ns = trace_load(&trace, true, &why) == 0 ? trace.wall_ns : 0;
    trace_free(&trace);
    return start_of(peeked) + wall_ns;
}

static bool have_one_starter(const struct trace *one, const struct trace *other)
{
    return one->process.starter == other->process.starter &&
           strcmp(one->process.host, other->process.host) == 0;
}

/*
 * A rank is started anew where a process has another starter than the one before, and all before it
 * have ended. Returns the last such place, or 0.
 */
static size_t last_restart(const struct rank *rank)
{
    size_t restart = 0;
    size_t ended = 0;
    uint64_t end_ns = 0;
    for (size_t i = 1; i < rank->trace_count; i++) {
        if (have_one_starter(rank->traces[i - 1], rank->traces[i]))
            continue;
        for (; ended < i; ended++) {
            uint64_t own_ns = end_of(rank->traces[ended]);
            end_ns = GREATER(end_ns, own_ns);
        }
        if (end_ns <= start_of(rank->traces[i]))
            restart = i;
    }
    return restart;
}

size_t ranks_count_earlier_jobs(struct trace *traces, size_t count)
{
    if (strncmp(traces->process.run, JOB_ID_PREFIX, strlen(JOB_ID_PREFIX)) != 0)
        return 0;
    struct ranks ranks;
    ranks_group(&ranks, &(struct inputs){traces, .count = count});
    const struct trace *old = NULL;
    const struct trace *new = NULL;
    for (const struct rank *rank = ranks.items; rank < ranks.items + ranks.numbered; rank++) {
        size_t restart = last_restart(rank);
        if (restart && (!old || rank->traces[restart - 1] > old)) {
            old = rank->traces[restart - 1];
            new = rank->traces[restart];
        }
    }
    ranks_free(&ranks);
    if (!old)
        return 0;
    /* Either job may lack a rank. Ranks start together, so the longest pause lies between jobs. */
    const struct trace *first = new;
    for (const struct trace *at = old + 1; at < new; at++)
        if (start_of(at) - start_of(at - 1) > start_of(first) - start_of(first - 1))
            first = at;
    return (size_t)(first - traces);
}
