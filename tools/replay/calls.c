/* Says what each kind of call does to the streams and to its lane. */
#include <stdlib.h>

#include "tools/replay/stream.h"

/* What a pair of events adds to the span between them, as on an H200. */
#define EVENTS_NS 2000
#define SHORTEST_WORK_NS 500

#define DEFAULT_STREAM 0

static struct replay_stream *stream_of(struct replay *replay, const struct operation *call)
{
    struct replay_stream *stream =
        set_numbered(&replay->streams, (uint64_t)(call->function->family + 1) << 32 | call->device,
                     call->stream, sizeof(*stream));
    if (UNLIKELY(!stream->tail.stream)) {
        stream->device = call->device;
        stream->family = call->function->family;
        stream->tail.stream = stream;
    }
    return stream;
}

static uint64_t handle_of(const struct operation *call)
{
    return record_get(call->record, FIELD_HANDLE, 0);
}

static void record_event(struct replay *replay, const struct operation *call,
                         struct replay_stream *stream)
{
    if (!replay->events)
        replay->events = must_have(calloc(1 << EVENT_BITS, sizeof(*replay->events)));
    struct recorded_event *event = &replay->events[slot_of(handle_of(call), EVENT_BITS)];
    event->handle = handle_of(call);
    stream_mark(replay, stream, &event->position);
}

static const struct stream_position *find_event(const struct replay *replay,
                                                const struct operation *call)
{
    if (!replay->events || !handle_of(call))
        return NULL;
    const struct recorded_event *event = &replay->events[slot_of(handle_of(call), EVENT_BITS)];
    return event->handle == handle_of(call) ? &event->position : NULL;
}

void replay_hold_up(struct replay *replay, uint64_t ns)
{
    struct moment *now = &replay->lane->now;
    struct replay_stream *stream = replay->lane->stream;
    if (!stream)
        return;
    if (stream_is_unsettled(stream)) {
        stream->held_up_ns += (double)ns;
    } else if (stream->tail.at.ns > now->ns) {
        double start_ns = now->ns;
        moment_join(now, &stream->tail.at, start_ns + (double)ns, replay->width);
        now->ns = start_ns;
    }
}

/* A call's own part is a round trip and its bytes, and the rest of it was a wait. */
static struct awaiting awaiting_of(const struct replay *replay, const struct operation *call,
                                   uint64_t bytes)
{
    double start_ns = (double)call->start_ns;
    double end_ns = (double)operation_end_ns(call);
    double own_ns = replay->round_trip_ns + (double)bytes / BYTES_PER_NS;
    return (struct awaiting){start_ns, GREATER(start_ns, end_ns - own_ns), end_ns};
}

static uint64_t await_device(struct replay *replay, const struct operation *call)
{
    struct awaiting awaiting = awaiting_of(replay, call, 0);
    uint64_t drained = 0;
    SET_EACH (struct replay_stream, stream, replay->streams)
        if (stream->family == call->function->family &&
            (stream->device == call->device || call->device == NO_ORDINAL))
            drained += stream_await(replay, &stream->tail, &awaiting);
    return drained;
}

/* The default stream waits for most others. Which ones is not known, but for their ending in time.
 */
static uint64_t await_other_streams(struct replay *replay, const struct replay_stream *own,
                                    const struct awaiting *awaiting)
{
    uint64_t drained = 0;
    SET_EACH (struct replay_stream, stream, replay->streams)
        if (stream != own && stream->family == own->family && stream->device == own->device &&
            (stream_is_unsettled(stream)
                 ? awaiting->to_ns > awaiting->from_ns && !stream_is_unsettled(own)
                 : stream->tail.at.ns <= awaiting->end_ns))
            drained += stream_await(replay, &stream->tail, awaiting);
    return drained;
}

/* An event that is not known is taken for the lane's last work, if that can be so. */
static uint64_t await_event(struct replay *replay, const struct operation *call)
{
    struct awaiting awaiting = awaiting_of(replay, call, 0);
    const struct stream_position *position = find_event(replay, call);
    const struct replay_stream *stream = replay->lane->stream;
    if (!position && stream &&
        (stream_is_unsettled(stream) ? stream->tail.launches <= stream->drained + 1
                                     : stream->tail.at.ns <= awaiting.end_ns))
        position = &stream->tail;
    if (position)
        return stream_await(replay, position, &awaiting);
    replay_hold_up(replay, (uint64_t)(awaiting.to_ns - awaiting.from_ns));
    return 0;
}

static uint64_t await(struct replay *replay, const struct operation *call)
{
    if (call->stream == NO_ORDINAL)
        return call->device == NO_ORDINAL ? await_event(replay, call) : await_device(replay, call);
    struct awaiting awaiting = awaiting_of(replay, call, 0);
    return stream_await(replay, &stream_of(replay, call)->tail, &awaiting);
}

/* On a stream that is free, the call of a copy shows its length, unless it is large and pinned. */
static bool run_untimed_copy(struct replay *replay, const struct operation *call,
                             struct replay_stream *stream, bool blocks)
{
    bool lasts_its_call = blocks || call->flags & FLAG_PAGEABLE;
    if (stream_is_unsettled(stream) ||
        !(lasts_its_call || (call->direction && call->bytes <= SMALL_COPY_BYTES)))
        return false;
    double start_ns = GREATER(replay->lane->now.ns, stream->tail.at.ns);
    double rest_ns = GREATER((double)operation_end_ns(call) - start_ns, 0.0);
    double length_ns = (double)call->bytes / BYTES_PER_NS;
    if (lasts_its_call)
        length_ns = LESSER(rest_ns, GREATER(length_ns, rest_ns - replay->round_trip_ns));
    stream_run(replay, stream, (struct timed_work){0, start_ns, length_ns, 0});
    return true;
}

/* On a free stream, the first of two events comes while the host is still in the call. */
static struct timed_work work_of(const struct replay *replay, const struct operation *call,
                                 bool blocks)
{
    struct device_span span = operation_extent(call);
    struct timed_work work = {LESSER((double)call->duration_ns, replay->round_trip_ns),
                              (double)span.start_ns, (double)span.duration_ns, 0};
    if (!operation_has_events(call))
        return work;
    double spare_ns = GREATER(work.length_ns - SHORTEST_WORK_NS, 0.0);
    double early_ns = (double)operation_end_ns(call) + EVENTS_NS - work.start_ns;
    if (early_ns > 0 && !blocks && !(call->flags & FLAG_PAGEABLE)) {
        early_ns = LESSER(early_ns, GREATER(spare_ns - EVENTS_NS, 0.0));
        work.start_ns += early_ns;
        work.length_ns -= early_ns;
    }
    work.events_ns = LESSER(spare_ns, EVENTS_NS);
    return work;
}

static uint64_t queue_work(struct replay *replay, const struct operation *call, enum role role,
                           bool blocks)
{
    struct replay_stream *stream = replay->lane->stream = stream_of(replay, call);
    struct awaiting awaiting = awaiting_of(replay, call, call->bytes);
    uint64_t drained = 0;
    if (role == ROLE_LAUNCH) {
        stream->tail.launches++;
        replay->lane->launched = stream;
    } else if (call->function->traits & TRAIT_BLOCKS && call->stream == DEFAULT_STREAM && blocks) {
        drained = await_other_streams(replay, stream, &awaiting);
    }
    if (call->waiting_ns && !blocks)
        replay_hold_up(replay, call->waiting_ns);
    if (call->span_count) {
        stream_run(replay, stream, work_of(replay, call, blocks));
    } else {
        if (blocks)
            drained += stream_await(replay, &stream->tail, &awaiting);
        if (role == ROLE_LAUNCH || !run_untimed_copy(replay, call, stream, blocks))
            stream_queue_untimed(replay, stream);
    }
    if (UNLIKELY(handle_of(call)))
        record_event(replay, call, stream);
    return blocks ? drained + stream_await(replay, &stream->tail, &awaiting) : 0;
}

static uint64_t act(struct replay *replay, const struct operation *call, enum role role,
                    bool blocks)
{
    const struct stream_position *position;
    if (role == ROLE_LAUNCH || role == ROLE_COPY || role == ROLE_OTHER_WORK)
        return queue_work(replay, call, role, blocks);
    if (role == ROLE_RECORD && handle_of(call))
        record_event(replay, call, stream_of(replay, call));
    else if (role == ROLE_FOLLOW && (position = find_event(replay, call)))
        stream_follow(replay, stream_of(replay, call), position);
    else if (blocks)
        return role == ROLE_WAIT ? await(replay, call) : await_device(replay, call);
    return 0;
}

uint64_t replay_call(struct replay *replay, const struct operation *call, enum role role)
{
    struct replay_lane *lane = replay->lane;
    double duration_ns = (double)call->duration_ns;
    bool blocks = replay_blocks(call, role);
    struct moment start;
    bool skips = false;
    for (size_t i = 0; i < replay->edit_count; i++)
        skips |= replay->edits[i].edit.takes_no_time;
    if (blocks || skips)
        moment_copy(&start, &lane->now, replay->width);
    uint64_t drained = act(replay, call, role, blocks);
    for (size_t i = 0; skips && i < replay->edit_count; i++) {
        size_t first = replay->edits[i].column;
        for (size_t at = first; replay->edits[i].edit.takes_no_time && at < first + EXTREMES;
             at++) {
            double spent_ns = duration_ns + start.gains[at] - lane->now.gains[at];
            if (drained)
                lane_skip_wait(replay, at, spent_ns);
            else
                lane->now.gains[at] += spent_ns;
        }
    }
    if (blocks)
        COLUMNS_EACH (column, replay->width)
            lane->blocked_ns[column] += duration_ns + start.gains[column] - lane->now.gains[column];
    replay->edit_count = 0;
    if (call->own_ns)
        gains_add_own(lane->now.gains, replay->width, (double)call->own_ns);
    lane->now.ns = (double)operation_end_ns(call);
    return drained && lane->launched && lane->launched->drained < lane->launched->tail.launches
               ? 0
               : drained;
}
