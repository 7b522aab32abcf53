/* Looks for a rank that was started anew. */
#include "tools/input/jobs.h"

#include "dump/base/sort.h"
#include "preload/options/launcher.h"
#include "tools/base/messages.h"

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
 * have ended. Returns the last such place among the rank's {any, trace}, or 0.
 */
static size_t last_restart(const struct pair *rank, size_t count)
{
    size_t restart = 0;
    size_t ended = 0;
    uint64_t end_ns = 0;
    for (size_t i = 1; i < count; i++) {
        if (have_one_starter((const void *)rank[i - 1].value, (const void *)rank[i].value))
            continue;
        for (; ended < i; ended++) {
            uint64_t own_ns = end_of((const void *)rank[ended].value);
            end_ns = GREATER(end_ns, own_ns);
        }
        if (end_ns <= start_of((const void *)rank[i].value))
            restart = i;
    }
    return restart;
}

size_t jobs_count_earlier_traces(const struct trace *traces, size_t count)
{
    if (strncmp(traces->process.run, JOB_ID_PREFIX, strlen(JOB_ID_PREFIX)) != 0)
        return 0;
    struct vector order = {0};
    for (const struct trace *trace = traces; trace < traces + count; trace++)
        if (trace->process.rank != NOT_KNOWN)
            must(pairs_add(&order, trace->process.rank, (uintptr_t)trace));
    must(pairs_sort_vector(&order));
    const struct trace *old = NULL;
    const struct trace *new = NULL;
    const struct pair *by_rank = VECTOR_ITEMS(order, struct pair);
    for (size_t from = 0, to = 0; from < VECTOR_COUNT(order, struct pair); from = to) {
        while (to < VECTOR_COUNT(order, struct pair) && by_rank[to].key == by_rank[from].key)
            to++;
        size_t restart = from + last_restart(by_rank + from, to - from);
        if (restart > from && by_rank[restart - 1].value > (uintptr_t)old) {
            old = (const void *)by_rank[restart - 1].value;
            new = (const void *)by_rank[restart].value;
        }
    }
    vector_free(&order);
    if (!old)
        return 0;
    /* Either job may lack a rank. Ranks start together, so the longest pause lies between jobs. */
    const struct trace *first = new;
    for (const struct trace *at = old + 1; at < new; at++)
        if (start_of(at) - start_of(at - 1) > start_of(first) - start_of(first - 1))
            first = at;
    return (size_t)(first - traces);
}
