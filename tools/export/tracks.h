/* The tracks of a timeline: finds, names and numbers them, and gives each slice a lane. */
#pragma once

#include "dump/base/map.h"
#include "dump/base/sort.h"
#include "tools/export/timeline.h"

/* Viewers count time in signed numbers. Only a damaged trace comes near this. */
#define TIME_LIMIT_NS ((uint64_t)1 << 62)

/* A lane, and if it is the first of its thread or stream, also the others. */
struct track {
    struct lane lane;
    const struct trace *trace;
    struct track *older;
    uint64_t time_ns; /* of its latest event */

    uint64_t *ends; /* of the open slices, outermost first */
    uint32_t depth;
    uint32_t ends_room;
    struct pair *others; /* a heap of {when it is free, track} */
    size_t other_count;

    bool is_held; /* a counter's `value` is from before the window, and is still to be shown */
    struct argument value;
};

struct tracks {
    struct encoder *encoder;
    const struct selection *selection;
    uint64_t origin_unix_ns;
    struct track **processes; /* one for each trace */
    struct track *newest;
    struct map map;
    struct map memory; /* see counters.c */
};

void tracks_open(struct tracks *tracks, struct encoder *encoder, const struct selection *selection);

/* Ends the slices that are open. */
void tracks_close(struct tracks *tracks);

ALWAYS_INLINE struct track *tracks_process(const struct tracks *tracks, const struct trace *trace)
{
    return tracks->processes[trace - tracks->selection->traces];
}

/* When a trace's time zero is. */
ALWAYS_INLINE uint64_t tracks_offset_ns(const struct tracks *tracks, const struct trace *trace)
{
    return trace_offset_ns(trace, tracks->origin_unix_ns);
}

/* Each adds its track if it is new. An ordinal, a stream or a die may be NOT_KNOWN. */
struct track *tracks_thread(struct tracks *tracks, const struct trace *trace, uint64_t tid);
struct track *tracks_device(struct tracks *tracks, const struct trace *trace, const char *api,
                            uint64_t ordinal);
struct track *tracks_device_of(struct tracks *tracks, const struct row *row);
struct track *tracks_stream(struct tracks *tracks, const struct row *row);

/* What belongs to a process and to none of its threads. */
enum strip { STRIP_PAUSES, STRIP_STEPS, STRIP_RANGES };

struct track *tracks_strip(struct tracks *tracks, const struct trace *trace, enum strip strip);

struct quantity {
    uint32_t order; /* from 0 to 9, and its own */
    const char *name;
    const char *unit;
};

struct track *tracks_counter(struct tracks *tracks, struct track *device,
                             const struct quantity *quantity, uint64_t die);

/* Another lane for a thread or stream. */
struct track *tracks_add_other(struct tracks *tracks, struct track *first);
