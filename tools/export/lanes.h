/* Puts slices where they nest, since a viewer may drop one that does not. */
#pragma once

#include "tools/export/tracks.h"

ALWAYS_INLINE void lanes_end_until(struct tracks *tracks, struct track *track, uint64_t time_ns)
{
    struct encoder *encoder = tracks->encoder;
    while (track->depth && track->ends[track->depth - 1] <= time_ns) {
        track->time_ns = track->ends[--track->depth];
        if (encoder->end)
            encoder->end(encoder, &track->lane, track->time_ns);
    }
}

/* For a thread or a stream. Slices that come in order of start take the fewest lanes. */
void lanes_put(struct tracks *tracks, struct track *track, const struct slice *slice);
