/*
 * Without device times, the work that the host had run ahead of shows only in the wait after the
 * loop. That wait counts for the steady state, but for what the warm-up must have left to do.
 */
#include "tools/views/phases.h"

void phase_clock_add(struct phase_clock *clock, const struct step *step, bool is_steady)
{
    struct phases *phases = &clock->phases;
    if (!phases->steady_steps && (is_steady || step->process->steady_steps))
        *VECTOR_ADD(clock->starts, uint64_t) = step->done_ns - step->duration_ns;
    phases->trace = step->process->trace;
    phases->calls += step->effort.calls;
    phases->steady_steps += is_steady;
    phases->last_warm_up = is_steady ? phases->last_warm_up : step->number;
    clock->last = *step;
}

struct phases phase_clock_stop(struct phase_clock *clock, const struct recorded *recorded,
                               struct period last_wait)
{
    struct phases phases = clock->phases;
    const struct step *last = &clock->last;
    if (phases.steady_steps) {
        struct recorded_clock time = {.recorded = recorded};
        bool is_owed = !last->effort.spans && last_wait.start_ns >= last->host_end_ns;
        phases.is_host_only = is_owed && last_wait.start_ns == NOT_KNOWN;
        uint64_t done_ns = recorded_until(&time, last->done_ns);
        uint64_t end_ns = recorded_until(&time, last->done_ns + (is_owed ? last_wait.on_ns : 0));
        const uint64_t *starts = VECTOR_ITEMS(clock->starts, uint64_t);
        size_t warm_up = VECTOR_COUNT(clock->starts, uint64_t) - 1;
        uint64_t on_host_ns = done_ns - recorded_until(&time, starts[warm_up]);
        /* The mean from any earlier step on is no less than that of the steady ones. */
        uint64_t most_ns = UINT64_MAX;
        for (size_t i = 0; i <= warm_up; i++)
            most_ns = LESSER(most_ns,
                             (uint64_t)((uint128)(end_ns - recorded_until(&time, starts[i])) *
                                        phases.steady_steps / (phases.steady_steps + warm_up - i)));
        phases.steady_ns = GREATER(most_ns, on_host_ns);
        phases.start_up_ns =
            end_ns - phases.steady_ns - recorded_until(&time, last->process->offset_ns);
        phases.teardown_ns = GREATER(recorded_until(&time, last->process->end_ns), end_ns) - end_ns;
    }
    vector_free(&clock->starts);
    return phases;
}
