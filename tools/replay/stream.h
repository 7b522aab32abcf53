/* A stream of the replay: when its work ends, or without device times, when it can have ended. */
#pragma once

#include "tools/replay/replay.h"

/* A place in a stream's order of work. */
struct stream_position {
    struct replay_stream *stream;
    uint64_t launches; /* before it */
    uint64_t untimed;  /* works before it whose times are not known */
    struct moment at;  /* when those end; or, while that is not known, when the last was queued */
};

struct replay_stream {
    uint32_t device;
    uint32_t family;
    uint64_t drained;    /* of its launches */
    uint64_t settled;    /* of its untimed works, so many are known to have ended */
    double held_up_ns;   /* the host, by the others */
    double queue_gap_ns; /* between two works when the second was ready */
    size_t leader_count;
    struct replay_stream *follower; /* the last that waited for it, at `followed` */
    struct stream_position tail;
    struct moment start; /* of the first work that is not settled */
    struct stream_position followed;
};

/* An event that another has displaced is no longer known. */
#define EVENT_BITS 9

struct recorded_event {
    uint64_t handle;
    struct stream_position position;
};

struct timed_work {
    double delay_ns; /* from its call's start to its own, on a stream that is free */
    double start_ns;
    double length_ns;
    double events_ns; /* of that length. With any, the gap before it is theirs too. */
};

static inline bool stream_is_unsettled(const struct replay_stream *stream)
{
    return stream->tail.untimed > stream->settled;
}

/* These take the host's side from the replay's lane. */
void stream_run(struct replay *replay, struct replay_stream *stream, struct timed_work work);
void stream_queue_untimed(struct replay *replay, struct replay_stream *stream);
void stream_mark(const struct replay *replay, struct replay_stream *stream,
                 struct stream_position *position);
void stream_follow(const struct replay *replay, struct replay_stream *stream,
                   const struct stream_position *position);

/* A call whose wait for the device lasted between two instants. They are equal if it had none. */
struct awaiting {
    double from_ns;
    double to_ns;
    double end_ns; /* of the call */
};

/* Holds the lane back until the position is reached. Returns as replay_call(). */
uint64_t stream_await(struct replay *replay, const struct stream_position *position,
                      const struct awaiting *awaiting);

/* Gives a column back the time that its lane has just waited, as far as a queue has room. */
void lane_skip_wait(struct replay *replay, size_t column, double ns);
