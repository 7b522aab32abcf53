/* Tells whether a viewer can open a timeline, and if not, how to cut it. Zeroed is ready. */
#pragma once

#include "tools/export/timeline.h"

/* A slice takes about 600 bytes of the 2 GB that a browser gives Perfetto. */
#define VIEWER_SLICES 3000000
#define VIEWER_BYTES (500 * MIB)

/* Durations are sampled. A prime, so as not to keep step with the program's loops. */
#define SAMPLING_STRIDE 61

struct viewer_load {
    uint64_t slices;
    uint64_t by_bits[65]; /* slices, by the number of bits in their duration */
    uint64_t fitting;     /* the first slices, which a viewer can open */
    uint64_t full_ns;     /* when the call of the last of those began */
};

ALWAYS_INLINE void viewer_load_note(struct viewer_load *load, const struct out *out,
                                    const struct slice *slice, uint64_t call_ns)
{
    uint64_t duration_ns = slice->end_ns - slice->start_ns;
    if (UNLIKELY(load->slices % SAMPLING_STRIDE == 0))
        load->by_bits[duration_ns ? 64 - __builtin_clzll(duration_ns) : 0] += SAMPLING_STRIDE;
    if (++load->slices <= VIEWER_SLICES && out->flushed <= VIEWER_BYTES) {
        load->fitting = load->slices;
        load->full_ns = GREATER(load->full_ns, call_ns);
    }
}

void viewer_load_warn(const struct viewer_load *load, const struct out *out,
                      const struct selection *selection);
