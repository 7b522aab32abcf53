/* A start holds for one process, so a worker stays paused when only its parent makes one. */
#include "tools/input/paused.h"

#define NAMED 2

bool trace_stayed_paused(const struct trace *trace)
{
    return trace->was_paused && !trace->windows.size && !trace->calls;
}

void paused_set_aside(struct inputs *inputs)
{
    size_t kept = 0;
    for (size_t i = 0; i < inputs->count; i++)
        kept += !trace_stayed_paused(&inputs->traces[i]);
    if (!kept)
        return;
    kept = 0;
    for (size_t i = 0; i < inputs->count; i++)
        *(trace_stayed_paused(&inputs->traces[i]) ? VECTOR_ADD(inputs->paused, struct trace)
                                                  : &inputs->traces[kept++]) = inputs->traces[i];
    inputs->count = kept;
}

void paused_describe(struct out *out, const struct inputs *inputs)
{
    size_t count = VECTOR_COUNT(inputs->paused, struct trace);
    out_format(out, "%zu more process%s (", count, count == 1 ? "" : "es");
    for (size_t i = 0; i < LESSER(count, NAMED); i++) {
        const struct process *process = &VECTOR_ITEMS(inputs->paused, struct trace)[i].process;
        bool is_rank = process->rank != NOT_KNOWN;
        out_format(out, "%s%s %lu", i ? ", " : "", is_rank ? "rank" : "pid",
                   is_rank ? process->rank : process->pid);
    }
    out_format(out,
               "%s) stayed paused, so %s work is not counted; a start in the program holds only "
               "for its own process",
               count > NAMED ? ", ..." : "", count == 1 ? "its" : "their");
}
