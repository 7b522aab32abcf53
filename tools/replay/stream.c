/* Work starts when both its call and its stream allow, and a wait returns when the work ends. */
#include "tools/replay/stream.h"

#include <math.h>

/* A start that takes more round trips than this was kept by something that is not in the trace. */
#define LONGEST_START 4

/* Of the time between two events, a graph saves this much on an H200. */
#define START_IN_SPAN_NS 800.0

/*
 * Untimed work that outlasts its last call by some time is taken to have needed at least so many
 * times as long, or that time in each step.
 */
#define BACKLOG_FACTOR 8

static void settle_at_start(const struct replay *replay, struct replay_stream *stream)
{
    moment_copy(&stream->tail.at, &stream->start, replay->width);
    stream->settled = stream->tail.untimed;
    stream->held_up_ns = 0;
}

/* The order that a wait has made must outlast the wait. */
ALWAYS_INLINE void keep_order(struct replay *replay, struct replay_stream *stream,
                              struct moment *start, double ns)
{
    struct replay_lane *lane = replay->lane;
    if (UNLIKELY(lane->ordered != stream))
        moment_join(start, &lane->awaited, LESSER(lane->awaited.ns, ns), replay->width);
    lane->ordered = stream;
}

/* Returns the time that it needs after the work before it, even if its call has come by then. */
static double find_gap(const struct replay *replay, struct replay_stream *stream,
                       struct timed_work *work)
{
    double call_ns = replay->lane->now.ns;
    double gap_ns = work->start_ns - stream->tail.at.ns;
    if (stream->tail.at.ns <= call_ns + work->delay_ns) {
        work->delay_ns = work->start_ns - call_ns;
        double unexplained_ns = work->delay_ns - LONGEST_START * replay->round_trip_ns;
        return LESSER(gap_ns, GREATER(stream->queue_gap_ns, unexplained_ns));
    }
    if (gap_ns >= 0 && gap_ns < replay->round_trip_ns)
        stream->queue_gap_ns += (gap_ns - stream->queue_gap_ns) / 16;
    return gap_ns;
}

void stream_run(struct replay *replay, struct replay_stream *stream, struct timed_work work)
{
    if (UNLIKELY(stream_is_unsettled(stream)))
        settle_at_start(replay, stream);
    struct moment *end = &stream->tail.at;
    const struct moment *host = &replay->lane->now;
    double last_ns = end->ns;
    double gap_ns = find_gap(replay, stream, &work);
    end->ns += gap_ns;
    gap_ns = LESSER(GREATER(gap_ns, 0.0), LONGEST_START * replay->round_trip_ns);
    double own_gap_ns = work.events_ns > 0 ? LESSER(gap_ns, replay->round_trip_ns) : 0;
    if (own_gap_ns > 0)
        gains_add_own(end->gains, replay->width, own_gap_ns);
    for (size_t i = 0; i < replay->edit_count; i++)
        if (replay->edits[i].edit.follows_at_once)
            gains_add(end->gains, replay->edits[i].column, gap_ns - own_gap_ns);
    moment_join(end, host, LESSER(host->ns + work.delay_ns, work.start_ns), replay->width);
    keep_order(replay, stream, end, work.start_ns);
    if (work.events_ns > 0)
        gains_add_own(end->gains, replay->width, work.events_ns);
    double length_ns = work.length_ns - work.events_ns;
    double start_cost_ns = work.events_ns > 0 ? LESSER(START_IN_SPAN_NS, length_ns / 2) : 0;
    for (size_t i = 0; i < replay->edit_count; i++) {
        struct edit edit = replay->edits[i].edit;
        gains_add(end->gains, replay->edits[i].column,
                  GREATER(length_ns * edit.work_saved, edit.follows_at_once * start_cost_ns));
    }
    end->ns = GREATER(work.start_ns + work.length_ns, last_ns);
    replay->work_ns += work.length_ns;
    replay->works++;
    replay->busy_until_ns = GREATER(replay->busy_until_ns, end->ns);
}

void stream_queue_untimed(struct replay *replay, struct replay_stream *stream)
{
    const struct moment *host = &replay->lane->now;
    if (!stream_is_unsettled(stream)) {
        moment_copy(&stream->start, &stream->tail.at, replay->width);
        moment_join(&stream->start, host, host->ns, replay->width);
        keep_order(replay, stream, &stream->start, host->ns);
    }
    stream->tail.untimed++;
    moment_copy(&stream->tail.at, host, replay->width);
}

static void position_copy(struct stream_position *to, const struct stream_position *from,
                          size_t width)
{
    to->stream = from->stream;
    to->launches = from->launches;
    to->untimed = from->untimed;
    moment_copy(&to->at, &from->at, width);
}

void stream_mark(const struct replay *replay, struct replay_stream *stream,
                 struct stream_position *position)
{
    position_copy(position, &stream->tail, replay->width);
}

void stream_follow(const struct replay *replay, struct replay_stream *stream,
                   const struct stream_position *position)
{
    struct replay_stream *leader = position->stream;
    if (leader == stream)
        return;
    if (leader->follower)
        leader->follower->leader_count--;
    leader->follower = stream;
    stream->leader_count++;
    position_copy(&leader->followed, position, replay->width);
    if (position->untimed <= leader->settled)
        moment_join(&stream->tail.at, &position->at, position->at.ns, replay->width);
}

/* The least time for which the stream can be believed to have worked, of the most. */
static double least_work_ns(const struct replay *replay, const struct stream_position *position,
                            const struct awaiting *awaiting, double most_ns)
{
    const struct replay_stream *stream = position->stream;
    bool has_blocked = awaiting->to_ns > awaiting->from_ns;
    if (replay->callback_ns >= stream->start.ns ||
        (has_blocked && position->untimed < stream->tail.untimed))
        return most_ns;
    /* Round trips vary, so the wait may have been one more of them. */
    double backlog_ns = stream->held_up_ns;
    if (awaiting->to_ns > awaiting->from_ns + replay->round_trip_ns)
        backlog_ns += awaiting->to_ns - replay->round_trip_ns - position->at.ns;
    double steps = replay->step_ns > 0 ? most_ns / replay->step_ns : 0;
    return LESSER(most_ns, backlog_ns * GREATER(steps, BACKLOG_FACTOR));
}

/* A wait that blocked tells when untimed work ended, and another only that it had. */
static void settle(struct replay *replay, const struct stream_position *position,
                   const struct awaiting *awaiting)
{
    struct replay_stream *stream = position->stream;
    struct moment *end = &stream->start;
    double most_ns = GREATER(awaiting->to_ns - end->ns, 0.0);
    double spare_ns = most_ns - least_work_ns(replay, position, awaiting, most_ns);
    for (size_t column = LITTLE_WORK; column < replay->width; column += EXTREMES)
        end->gains[column] += spare_ns;
    end->ns += most_ns;
    bool has_blocked = awaiting->to_ns > awaiting->from_ns;
    moment_join(end, &position->at, has_blocked ? end->ns : position->at.ns, replay->width);
    replay->work_ns += most_ns;
    replay->works += position->untimed - stream->settled;
    stream->settled = position->untimed;
    stream->held_up_ns = 0;
    if (!stream_is_unsettled(stream))
        moment_copy(&stream->tail.at, end, replay->width);
}

static bool is_tail(const struct stream_position *position)
{
    const struct stream_position *tail = &position->stream->tail;
    return position->untimed == tail->untimed && position->launches == tail->launches;
}

uint64_t stream_await(struct replay *replay, const struct stream_position *position,
                      const struct awaiting *awaiting)
{
    struct replay_stream *stream = position->stream;
    const struct moment *end = &position->at;
    double queued_ns = is_tail(position) ? HUGE_VAL : end->ns;
    if (position->untimed > stream->settled) {
        settle(replay, position, awaiting);
        end = &stream->start;
    } else if (is_tail(position) && stream->tail.at.ns <= awaiting->end_ns) {
        end = &stream->tail.at;
    }
    struct replay_lane *lane = replay->lane;
    moment_join(&lane->now, end, LESSER(end->ns, awaiting->end_ns), replay->width);
    moment_join(&lane->awaited, end, LESSER(end->ns, awaiting->end_ns), replay->width);
    lane->ordered = NULL;
    uint64_t drained = is_tail(position) ? position->launches - stream->drained : 0;
    stream->drained = GREATER(stream->drained, position->launches);
    if (!stream->leader_count)
        return drained;
    SET_EACH (struct replay_stream, leader, replay->streams) {
        if (leader->follower != stream || leader->followed.at.ns > queued_ns)
            continue;
        leader->follower = NULL;
        stream->leader_count--;
        drained += stream_await(replay, &leader->followed, awaiting);
    }
    return drained;
}
