/* The formats of `export` besides CSV. Each returns an error in reading; `progress` may be null. */
#pragma once

#include "dump/results/results.h"
#include "tools/stream/analysis.h"

records_writer perfetto_write;
records_writer chrome_write;
records_writer folded_write;

/* Runs an analyzer over the selection's traces. */
static inline int export_run(const struct selection *selection, const struct analyzer *analyzer,
                             const void *options)
{
    struct inputs inputs = {(struct trace *)(uintptr_t)selection->traces, .count = selection->count,
                            .step_mark = selection->step_mark};
    return analysis_run_alone(&inputs, analyzer, options, !selection->progress);
}

/* As selection_admits_row(). */
ALWAYS_INLINE bool selection_admits_call(const struct selection *selection,
                                         const struct operation *call)
{
    return selection_admits_start(selection, call->start_ns) &&
           (selection_admits(selection, call->start_ns, call->duration_ns) ||
            flags_say_running(call->flags));
}
