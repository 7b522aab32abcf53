/* Chooses as the other commands do, so successive jobs with one id are told apart. */
#include "tools/monitor/runs.h"

#include "tools/base/messages.h"
#include "tools/input/inputs.h"

bool runs_include(const struct vector *runs, const struct process *process)
{
    VECTOR_EACH (struct process, first, *runs)
        if (strcmp(first->run, process->run) == 0 &&
            first->origin.unix_ns <= process->origin.unix_ns)
            return true;
    return false;
}

static void add_newest(struct vector *runs, const struct watched *list)
{
    struct vector traces = {0};
    for (const struct watched *watched = list; watched; watched = watched->next) {
        struct trace trace;
        OUT_STRING(why, MESSAGE_SIZE);
        if (trace_peek(&trace, watched->folder.path, &why) == 0)
            must(vector_append(&traces, &trace, sizeof(trace)));
    }
    struct inputs inputs = {VECTOR_ITEMS(traces, struct trace),
                            .count = VECTOR_COUNT(traces, struct trace)};
    if (inputs.count) {
        inputs_keep_newest_run(&inputs, 0);
        must(vector_append(runs, &inputs.traces->process, sizeof(struct process)));
    }
    vector_free(&traces);
}

struct vector runs_choose(const struct watched *list)
{
    struct vector runs = {0};
    add_newest(&runs, list);
    for (const struct watched *watched = list; watched; watched = watched->next) {
        if (runs_include(&runs, &watched->process) || !watched_runs_here(watched))
            continue;
        struct process whole = watched->process;
        whole.origin.unix_ns = 0;
        must(vector_append(&runs, &whole, sizeof(whole)));
    }
    return runs;
}
