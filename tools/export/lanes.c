/* A thread's first lane holds what nests. Any other lane holds one slice at a time. */
#include "tools/export/lanes.h"

#include <stdlib.h>

#include "dump/base/heap.h"
#include "tools/base/containers.h"
#include "tools/base/messages.h"

/* Perfetto drops slices nested 255 or 512 deep, by its version. Ranges leave calls room. */
#define DEPTH_LIMIT 250
#define RANGE_DEPTH_LIMIT 200

ALWAYS_INLINE void begin(struct tracks *tracks, struct track *track, const struct slice *slice)
{
    if (UNLIKELY(track->depth == track->ends_room)) {
        track->ends_room = 2 * track->ends_room + 1;
        track->ends = must_have(reallocarray(track->ends, track->ends_room, sizeof(*track->ends)));
    }
    track->ends[track->depth++] = slice->end_ns;
    track->time_ns = slice->start_ns;
    tracks->encoder->begin(tracks->encoder, &track->lane, slice);
}

static NEVER_INLINE void put_aside(struct tracks *tracks, struct track *first,
                                   const struct slice *slice)
{
    size_t count = first->other_count;
    bool has_free = count && first->others[0].key <= slice->start_ns;
    struct track *other =
        has_free ? (struct track *)first->others[0].value : tracks_add_other(tracks, first);
    struct pair item = {slice->end_ns, (uintptr_t)other};
    if (has_free) {
        heap_replace_top(first->others, count, item, NULL);
    } else {
        array_grow(&first->others, &first->other_count, sizeof(item));
        heap_push(first->others, count, item, NULL);
    }
    lanes_end_until(tracks, other, slice->start_ns);
    begin(tracks, other, slice);
}

void lanes_put(struct tracks *tracks, struct track *track, const struct slice *slice)
{
    lanes_end_until(tracks, track, slice->start_ns);
    uint32_t limit = slice->category < CATEGORY_COUNT ? DEPTH_LIMIT : RANGE_DEPTH_LIMIT;
    bool fits = !track->depth || (track->lane.kind == LANE_THREAD && track->depth < limit &&
                                  slice->end_ns <= track->ends[track->depth - 1]);
    if (LIKELY(fits && slice->start_ns >= track->time_ns))
        begin(tracks, track, slice);
    else
        put_aside(tracks, track, slice);
}
