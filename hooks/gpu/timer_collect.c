/*
 * Turns pairs of events into spans. A runtime only tells the time between two events, so one that
 * has passed is kept as the context's anchor, and each operation's start is measured from that.
 */
#include "buffer/clock.h"
#include "hooks/gpu/timer_state.h"

/* A float of milliseconds is right to a nanosecond up to here. */
#define ANCHOR_REACH_NS 16000000

/* What it may be off by after a kernel of seconds. */
#define FLOAT_ERROR_NS 1000

/* Leaves room for what was queued before the first anchor. */
#define FIRST_ANCHOR_NS ((uint64_t)1 << 60)

/* A reader rounds starts and durations apart, so what ends with its call could end just after it.
 */
#define ROUNDING_TICKS 12

struct collection {
    struct context *context;
    struct visit *visit;
    struct timed_stream *lane;
    struct wait waits[2];
    uint64_t last_awaited; /* the event, while it is still to be read */
};

/* In integers, because the host's floating-point state must stay as it is. */
static bool float_to_ns(uint32_t milliseconds, int64_t *ns)
{
    enum { FRACTION_BITS = 23, BIAS = 127, LARGEST_SHIFT = 12 };
    int shift = (int)(milliseconds >> FRACTION_BITS & 0xff) - BIAS - FRACTION_BITS;
    if (shift > LARGEST_SHIFT)
        return false;
    uint64_t size = (milliseconds % (1U << FRACTION_BITS) + (1U << FRACTION_BITS)) * 1000000ULL;
    size = shift >= 0 ? size << shift : shift < -63 ? 0 : ((size >> (-shift - 1)) + 1) >> 1;
    *ns = milliseconds >> 31 ? -(int64_t)size : (int64_t)size;
    return true;
}

/* False if the second has not passed. Any other failure is taken for the end of the context. */
static bool measure(struct collection *collection, uint64_t first, uint64_t second, int64_t *ns)
{
    struct visit *visit = collection->visit;
    if (visit_must_end(visit) || atomic_load(&collection->context->is_broken))
        return false;
    uint32_t has_passed = 1;
    uint32_t milliseconds = 0;
    int32_t status = visit_call(visit, EVENT_QUERY, second, (uintptr_t)&has_passed, 0);
    if (!status && has_passed != 1)
        return false;
    if (!status)
        status = visit_call(visit, EVENT_ELAPSED, (uintptr_t)&milliseconds, first, second);
    if (status && status != visit->library->runtime->not_ready)
        atomic_store(&collection->context->is_broken, true);
    return !status && float_to_ns(milliseconds, ns);
}

/* Fitted to all that was awaited first, the clock need not squeeze the last spans in. */
static void fit_to_wait(struct collection *collection, const struct pending *oldest,
                        uint64_t start_ns)
{
    int64_t ns;
    if (measure(collection, oldest->events[0], collection->last_awaited, &ns) && ns >= 0) {
        struct device_clock *clock = &collection->context->clock;
        uint64_t end_ns = start_ns + (uint64_t)ns;
        device_clock_place(clock, &(struct span){.call_start = oldest->span.start}, end_ns, end_ns,
                           collection->waits[1].end, &(struct bound){0});
        device_clock_waited(clock, end_ns, collection->waits[1].end);
    }
    collection->last_awaited = 0;
}

/*
 * On an idle stream the first event precedes the call, and the second follows a blocking one. So
 * the clock learns only what holds for the events, and the span is kept to its call.
 */
static struct span place(struct collection *collection, const struct pending *pending,
                         uint64_t start_ns, uint64_t end_ns)
{
    struct device_clock *clock = &collection->context->clock;
    device_clock_after(clock, start_ns, pending->span.start);
    device_clock_after(clock, end_ns, pending->span.call_start);
    if (collection->last_awaited)
        fit_to_wait(collection, pending, start_ns);
    struct wait wait = collection->waits[pending->call_end > collection->waits[0].start];
    bool is_awaited = pending->call_end <= wait.start;
    uint64_t deadline = is_awaited ? wait.end : clock_now();
    if (is_awaited && end_ns > clock->ceiling.device_ns)
        device_clock_waited(clock, end_ns, deadline);
    struct span span = pending->span;
    struct bound *last = &collection->lane->last;
    device_clock_place_around(clock, &span, start_in_order(last, start_ns, end_ns), end_ns,
                              deadline, last);
    uint64_t returned = GREATER(pending->span.duration - ROUNDING_TICKS, span.call_start);
    if (pending->span.duration && span.start + span.duration > returned) {
        span.start = LESSER(span.start, returned);
        span.duration = returned - span.start;
    }
    return span;
}

static enum backlog_verdict collect(const struct pending *pending, void *argument)
{
    struct collection *collection = argument;
    struct context *context = collection->context;
    uint64_t first = pending->events[0];
    int64_t duration;
    int64_t offset = 0;
    if (!measure(collection, first, pending->events[1], &duration) ||
        (context->anchor && !measure(collection, context->anchor, first, &offset)))
        return VERDICT_STOP;
    uint64_t start_ns = context->anchor ? context->anchor_ns + (uint64_t)offset : FIRST_ANCHOR_NS;
    uint64_t end_ns = start_ns + (uint64_t)GREATER(duration, 0);
    /* Where another thread's later work on the stream was listed first, its place may be taken. */
    uint64_t last_ns = collection->lane->last.device_ns;
    if (end_ns + FLOAT_ERROR_NS >= last_ns) {
        struct span span = place(collection, pending, start_ns, GREATER(end_ns, last_ns));
        collection->visit->sink->add(collection->visit->sink, &span);
    }

    if (!context->anchor || offset > ANCHOR_REACH_NS) {
        first = context->anchor;
        context->anchor = pending->events[0];
        context->anchor_ns = start_ns;
    }
    context_give_events(context, atomic_load(&context->generation), first, pending->events[1]);
    SHARED_STORE(context->collected, context->collected + 1);
    return VERDICT_DONE;
}

static void collect_lane(struct context *context, struct visit *visit, struct timed_stream *lane,
                         bool wants_awaited)
{
    if (!lock_take(&context->pool))
        return;
    bool is_all_awaited = lane->newest_queued <= lane->waits[1].start;
    struct collection collection = {context,
                                    visit,
                                    lane,
                                    {lane->waits[0], lane->waits[1]},
                                    is_all_awaited ? lane->newest_event : 0};
    bool is_wanted = wants_awaited == (lane->waits[0].end != 0);
    if (is_wanted)
        lane->waits[0] = lane->waits[1] = (struct wait){0};
    if (lane->last_stream != atomic_load(&lane->stream))
        lane->last = (struct bound){0};
    lane->last_stream = atomic_load(&lane->stream);
    lock_give(&context->pool);
    if (is_wanted)
        backlog_collect(&lane->backlog, clock_now(), collect, &collection);
}

/* The streams that were waited for come first: they bound the work that they waited for in turn. */
void context_collect(struct context *context, struct visit *visit, uint32_t patience)
{
    if (!lock_try(&context->collector, patience))
        return;
    if (atomic_load(&context->library) == visit->library && !atomic_load(&context->is_broken) &&
        visit_enter(visit, atomic_load(&context->handle))) {
        for (struct timed_stream *lane = NULL; (lane = lane_next(context, lane));)
            collect_lane(context, visit, lane, true);
        for (struct timed_stream *lane = NULL; (lane = lane_next(context, lane));)
            collect_lane(context, visit, lane, false);
    }
    lock_give(&context->collector);
}
