/* Goes by the time inside a checkpoint, since a file server's clock may be off. */
#include "tools/run/checkpoints.h"

#include "dump/write/checkpoint_file.h"

/* Late enough for a process that is calling to come first. */
#define STALE_NS (CHECKPOINT_INTERVAL_NS + 500000000U)

static bool is_fresh(const struct trace *trace, uint64_t now_ns)
{
    return now_ns <
           GREATER(trace->checkpoint.clock.monotonic_ns, trace->process.origin.monotonic_ns) +
               STALE_NS;
}

void checkpoint_refresh(struct trace *peeked)
{
    const struct process *process = &peeked->process;
    struct clock_pair now = clock_origin();
    if (!process->live_is_elsewhere || is_fresh(peeked, now.monotonic_ns))
        return;
    peeked->checkpoint = checkpoint_peek(&peeked->folder);
    if (is_fresh(peeked, now.monotonic_ns))
        return;
    peeked->checkpoint.clock = now;
    /* The process's own then has more than its live files. */
    if (peeked->checkpoint.has_private)
        return;
    if (process->origin.ticks == process->origin.monotonic_ns)
        now.ticks = now.monotonic_ns;
    struct folder live;
    if (live_find(&live, &peeked->folder, process) == 0)
        checkpoint_from_live_files(&peeked->folder, process, &live,
                                   (struct checkpoint){.clock = now});
}
