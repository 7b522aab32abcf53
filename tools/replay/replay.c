/* Keeps the lanes, and finds how much earlier the whole process gets to where it is. */
#include <math.h>
#include <stdlib.h>

#include "tools/replay/stream.h"

/* A lane that was silent for so long while another worked is taken to have waited for that. */
#define SILENCE_NS 200000

/* A host that does not wait gets no further ahead of its device than this. */
#define QUEUED_WORKS 1024

void replay_open(struct replay *replay, uint64_t round_trip_ns, uint64_t step_ns)
{
    *replay = (struct replay){(double)round_trip_ns, (double)step_ns, FIRST_FREE_COLUMN,
                              .callback_ns = -1};
}

void replay_add_scenario(struct replay *replay, size_t scenario)
{
    size_t column = replay->columns[scenario] = (uint8_t)replay->width;
    replay->width += EXTREMES;
    gains_take_baseline(replay->saved_ns, column);
    gains_take_baseline(replay->front.gains, column);
    SET_EACH (struct replay_lane, lane, replay->lanes) {
        gains_take_baseline(lane->now.gains, column);
        gains_take_baseline(lane->awaited.gains, column);
        gains_take_baseline(lane->blocked_ns, column);
    }
    SET_EACH (struct replay_stream, stream, replay->streams) {
        gains_take_baseline(stream->tail.at.gains, column);
        gains_take_baseline(stream->start.gains, column);
        gains_take_baseline(stream->followed.at.gains, column);
    }
    for (size_t i = 0; replay->events && i < 1 << EVENT_BITS; i++)
        if (replay->events[i].handle)
            gains_take_baseline(replay->events[i].position.at.gains, column);
}

static void leave_lane(struct replay *replay)
{
    struct replay_lane *lane = replay->lane;
    if (!lane || !lane->leads)
        return;
    moment_join(&replay->front, &lane->now, lane->now.ns, replay->width);
    lane->leads = false;
}

void replay_switch_lane(struct replay *replay, const struct operation *call, bool follows_others)
{
    leave_lane(replay);
    struct replay_lane *lane = set_numbered(&replay->lanes, call->lane + 1UL, 0, sizeof(*lane));
    double start_ns = (double)call->start_ns;
    double front_ns = replay->front.ns;
    bool was_passed = lane->now.ns < front_ns && (front_ns <= start_ns || !lane->launched);
    if (lane->now.ns == 0 ||
        (follows_others && was_passed && start_ns - lane->now.ns >= SILENCE_NS))
        moment_copy(&lane->now, &replay->front, replay->width);
    replay->lane = lane;
    replay->lane_number = call->lane;
}

void lane_skip_wait(struct replay *replay, size_t column, double ns)
{
    struct replay_lane *lane = replay->lane;
    double lead_ns = QUEUED_WORKS * replay->work_ns / (double)GREATER(replay->works, 1);
    double *gain = &lane->now.gains[column];
    *gain = GREATER(*gain, LESSER(*gain + ns, lane->awaited.gains[column] + lead_ns));
}

void replay_remove_waits(struct replay *replay, size_t scenario)
{
    size_t first = replay_column(replay, scenario);
    for (size_t column = first; column < first + EXTREMES; column++)
        lane_skip_wait(replay, column, replay->lane->blocked_ns[column]);
}

void replay_forget_waits(struct replay *replay)
{
    COLUMNS_EACH (column, replay->width)
        replay->lane->blocked_ns[column] = 0;
}

void replay_restart(struct replay *replay)
{
    leave_lane(replay);
    double front_ns = replay->front.ns;
    SET_EACH (struct replay_lane, lane, replay->lanes)
        if (lane->has_edits && lane->now.ns > front_ns && !lane->stream)
            moment_join(&replay->front, &lane->now, lane->now.ns, replay->width);
    /*
     * Where no wait was seen, the device may have been busy all the time, and the host may have
     * waited for it outside any call.
     */
    double last_ns = 0;
    SET_EACH (struct replay_stream, stream, replay->streams)
        last_ns = GREATER(last_ns, stream->tail.launches ? stream->tail.at.ns : 0);
    double lateness_ns = GREATER(replay->front.ns - last_ns, 0.0);
    SET_EACH (struct replay_stream, stream, replay->streams)
        moment_join(&replay->front, stream_is_unsettled(stream) ? &stream->start : &stream->tail.at,
                    stream->tail.at.ns +
                        (stream->tail.launches > stream->drained ? lateness_ns : 0),
                    replay->width);
    COLUMNS_EACH (column, replay->width)
        replay->saved_ns[column] += replay->front.gains[column];
    set_free(&replay->lanes);
    set_free(&replay->streams);
    free(replay->events);
    replay->events = NULL;
    replay->lane = NULL;
    replay->front = (struct moment){0};
}

static uint64_t whole_ns(double ns)
{
    return (uint64_t)fmin(fmax(ns + 0.5, 0), 0x1p62);
}

uint64_t replay_saving_ns(const struct replay *replay, size_t scenario, enum extreme extreme)
{
    size_t column = replay->columns[scenario];
    return column
               ? whole_ns(replay->saved_ns[column + extreme] - replay->saved_ns[BASELINE + extreme])
               : 0;
}

uint64_t replay_error_ns(const struct replay *replay)
{
    return whole_ns(fmax(fabs(replay->saved_ns[UNCHANGED + LITTLE_WORK]),
                         fabs(replay->saved_ns[UNCHANGED + MUCH_WORK])));
}
