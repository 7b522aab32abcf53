/* Tells whether a viewer can open a timeline, and if not, how to cut it. Zeroed is ready. */
#pragma once

#include "tools/export/timeline.h"

/* A slice takes about 600 bytes of the 2 GB that a browser gives Perfetto. */
#define VIEWER_SLICES 3000000
#define VIEWER_BYTES (500 * MIB)

/* Durations are sampled. A prime, so as not to keep step with the program's loops. */
#define GAUGE_STRIDE 61

struct gauge {
    uint64_t slices;
    uint64_t by_bits[65]; /* slices, by the number of bits in their duration */
    uint64_t fitting;     /* the first slices, which a viewer can open */
    uint64_t full_ns;     /* when the call of the last of those began */
};

ALWAYS_INLINE void gauge_note(struct gauge *gauge, const struct out *out, const struct slice *slice,
                              uint64_t call_ns)
{
    uint64_t duration_ns = slice->end_ns - slice->start_ns;
    if (UNLIKELY(gauge->slices % GAUGE_STRIDE == 0))
        gauge->by_bits[duration_ns ? 64 - __builtin_clzll(duration_ns) : 0] += GAUGE_STRIDE;
    if (++gauge->slices <= VIEWER_SLICES && out->flushed <= VIEWER_BYTES) {
        gauge->fitting = gauge->slices;
        gauge->full_ns = GREATER(gauge->full_ns, call_ns);
    }
}

void gauge_warn(const struct gauge *gauge, const struct out *out,
                const struct selection *selection);
