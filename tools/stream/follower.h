/* Follows a process's calls through its loop, and tells where each step begins. */
#pragma once

#include "tools/stream/operation.h"

enum beat { BEAT_NONE, BEAT_LAUNCH, BEAT_UPLOAD, BEAT_READ };

/* What a call is to a loop. It takes NEEDS_EFFORT. */
ALWAYS_INLINE enum beat beat_of(const struct operation *call)
{
    enum category category = call->function->category;
    if (category == CATEGORY_SYNC)
        return call->function->role == ROLE_WAIT ? BEAT_READ : BEAT_NONE;
    if (!(call->marks & MARK_COUNTS) || call->flags & FLAG_DEFERRED || !call->id)
        return BEAT_NONE;
    return category == CATEGORY_LAUNCH        ? BEAT_LAUNCH
           : call->direction == DIRECTION_H2D ? BEAT_UPLOAD
           : call->direction == DIRECTION_D2H ? BEAT_READ
                                              : BEAT_NONE;
}

/* A launch is known by its kernel or graph, whatever its grid; or else by its function. */
ALWAYS_INLINE uint32_t symbol_of(const struct operation *launch)
{
    return FUNCTION_LIMIT * !!launch->kernel +
           (launch->kernel ? LESSER(launch->kernel, STRING_LIMIT) : launch->function->id);
}

static inline const char *symbol_name(const struct trace *trace, uint32_t symbol)
{
    return symbol < FUNCTION_LIMIT ? trace_work_name(trace, symbol, 0)
                                   : trace_string(trace, symbol - FUNCTION_LIMIT);
}

/* In weighing one part of a program against another, a graph stands for this many launches. */
#define GRAPH_WEIGHT 100

/* Zeroed is ready. */
struct follower {
    uint64_t hash;
    uint32_t due; /* one more than the launches that are left in this step, or 0 if not known */
    bool has_begun;
    bool has_marked; /* since the last launch */
};

/* Returns whether a step begins with this call, which starts at `time_ns` in its own trace. */
ALWAYS_INLINE bool follower_see(struct follower *follower, const struct loop *loop,
                                const struct operation *call, enum beat beat, uint64_t time_ns)
{
    bool is_marker = false;
    if (beat == BEAT_LAUNCH) {
        follower->hash =
            marker_roll(follower->hash, loop->marker.length, symbol_hash(symbol_of(call)));
        follower->has_marked = false;
        is_marker = loop->marker.kind == MARKER_LAUNCHES && follower->hash == loop->marker.hash;
    } else if (loop->marker.kind == (beat == BEAT_UPLOAD ? MARKER_UPLOAD : MARKER_READ)) {
        follower->due = follower->has_marked ? follower->due : 1;
        follower->has_marked = true;
    }
    if (time_ns < loop->first_ns || time_ns > loop->last_ns)
        return false;
    /* A step that is cut short ends at the next one's marker. */
    bool begins = beat != BEAT_READ &&
                  (!follower->has_begun || follower->due == 1 || (is_marker && follower->due));
    if (begins)
        follower->due = !follower->has_begun && loop->first_lacks_marker ? loop->launches + 1 : 0;
    follower->has_begun |= begins;
    if (beat == BEAT_LAUNCH)
        follower->due = is_marker ? loop->delay + 1 : follower->due - (follower->due > 0);
    return begins;
}
