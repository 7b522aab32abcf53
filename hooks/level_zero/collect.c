/* Reads the timestamps of work that has ended, and learns from the host's waits when it had. */
#include "hooks/level_zero/decoders.h"
#include "hooks/level_zero/timed_list.h"

/* Commands start in order even where they may end in any, so the search ends after this many. */
#define UNFINISHED_LIMIT 32

struct list_search {
    struct timed_list *list;
    struct list_collection why;
    size_t allowance; /* of unfinished operations that may still be asked about */
};

/*
 * The status comes before the times: only it says that the device no longer needs the event.
 *
 * Neither way of asking is harmless in Intel's driver. A query about an unfinished kernel of an
 * in-order list can spin until it ends. A wait of no length never does, but writes out what the
 * kernel has printed. That is wanted only where ours stands in for the event that the host waits
 * for.
 */
static int32_t ask(const struct timed_list *list, uint64_t event, bool has_ended, bool prints)
{
    bool waits = prints || (list->is_in_order && !has_ended);
    return timed_list_call(list, waits ? CALL_EVENT_WAIT : CALL_EVENT_QUERY, event, 0);
}

/* The first pair of times is on the device's clock. The second leaves out other contexts' turns. */
static void add_span(const struct list_search *search, const struct pending *pending,
                     uint64_t event, uint64_t deadline)
{
    struct timed_list *list = search->list;
    uint64_t times[4] = {0};
    struct span span = pending->span;
    if (timed_list_call(list, CALL_EVENT_TIMES, event, (uintptr_t)times) == 0 &&
        device_counter_place(&list->counter, &span, times[0], times[1], deadline))
        search->why.sink->add(search->why.sink, &span);
}

static enum backlog_verdict collect_one(const struct pending *pending, void *context)
{
    struct list_search *search = context;
    struct list_collection *why = &search->why;
    struct timed_list *list = search->list;
    uint64_t ours = pending->events[EVENT_OURS];
    uint64_t hosts = pending->events[EVENT_HOSTS];
    uint64_t event = ours ? ours : hosts;
    bool is_waited = hosts && hosts == why->waited && pending->call_end <= why->deadline;
    bool is_covered = pending->span.call_start <= why->covered ||
                      (is_waited && (why->covered || hosts == why->sought));
    bool has_ended = is_covered || pending->span.call_start <= list->passed;
    bool is_sought =
        !ours && (hosts == why->sought || (why->pool && host_event_pool(hosts) == why->pool));
    int32_t status = RESULT_NOT_READY;
    if (has_ended || is_sought || is_waited || search->allowance)
        status = ask(list, event, has_ended, is_waited && ours && why->prints);
    if (status == 0)
        add_span(search, pending, event, is_covered ? why->deadline : clock_now());
    else if (status == RESULT_NOT_READY && search->allowance)
        search->allowance--;
    if (status == RESULT_NOT_READY && !is_sought && !why->is_ending)
        return search->allowance || why->sought || why->pool ? VERDICT_SKIP : VERDICT_STOP;
    if (!ours)
        host_event_let_go(hosts);
    else if (status != RESULT_NOT_READY)
        timed_list_give_event(list, ours);
    why->sought = is_sought ? 0 : why->sought;
    return VERDICT_DONE;
}

/* An in-order list's work is asked about once a wait or a marker shows that it has ended. */
void timed_list_collect(struct timed_list *list, struct list_collection why)
{
    if (!list->handle)
        return;
    if (list->marker && timed_list_call(list, CALL_EVENT_QUERY, list->marker, 0) == 0) {
        timed_list_give_event(list, list->marker);
        list->marker = 0;
        list->passed = list->marked_at;
    }
    size_t allowance = list->is_in_order ? why.is_last : why.is_last ? SIZE_MAX : UNFINISHED_LIMIT;
    uint64_t now = clock_now();
    device_counter_follow(&list->counter, now);
    backlog_collect(&list->backlog, now, collect_one, &(struct list_search){list, why, allowance});
}

/* The marker goes before the host's command, so a wait for that leaves nothing of ours running. */
void timed_list_keep_up(struct timed_list *list, struct span_sink *sink)
{
    if (!backlog_is_due(&list->backlog, clock_now()))
        return;
    timed_list_collect(list, (struct list_collection){.sink = sink});
    if (!list->is_in_order || list->marker || backlog_is_empty(&list->backlog))
        return;
    uint64_t marker = timed_list_take_event(list);
    list->marked_at = clock_now();
    if (marker && timed_list_call(list, CALL_APPEND_SIGNAL, list->handle, marker) == 0)
        list->marker = marker;
    else if (marker)
        timed_list_give_event(list, marker);
}

static void lock_and_collect(struct timed_list *list, struct list_collection why, uint32_t patience)
{
    if (!list || backlog_is_empty(&list->backlog) || !lock_try(&list->lock, patience))
        return;
    timed_list_collect(list, why);
    lock_give(&list->lock);
}

void timed_lists_collect(struct list_collection why, uint32_t patience)
{
    for (struct timed_list *list = timed_lists(); list; list = list->next)
        lock_and_collect(list, why, patience);
}

static DECODER(list_waited)
{
    struct list_collection why = {invocation->sink, .covered = invocation->call->start,
                                  .deadline = timing_call_end(invocation)};
    if (timing_succeeded(invocation))
        lock_and_collect(timed_list_of(argument(invocation, 1)), why, TIMED_LIST_PATIENCE);
}

static DECODER(event_waited)
{
    if (!timing_succeeded(invocation))
        return;
    uint64_t event = argument(invocation, 1);
    struct event_signal signal = host_event_signal(event);
    /* Another thread has given the event a new command since. */
    if (signal.covered > invocation->call->start)
        return;
    struct list_collection why = {invocation->sink,
                                  .covered = signal.covered,
                                  .waited = event,
                                  .deadline = timing_call_end(invocation),
                                  .sought = signal.is_awaited ? event : 0,
                                  .prints = function->category == CATEGORY_SYNC};
    lock_and_collect(signal.list, why, TIMED_LIST_PATIENCE);
}

/* Of these, only zeDeviceSynchronize is known to wait for a list: those of its device. */
static DECODER(other_waited)
{
    if (!timing_succeeded(invocation))
        return;
    for (struct timed_list *list = timed_lists(); list; list = list->next) {
        struct list_collection why = {invocation->sink, .deadline = timing_call_end(invocation)};
        if (backlog_is_empty(&list->backlog) || !lock_try(&list->lock, TIMED_LIST_PATIENCE))
            continue;
        why.covered = list->counter.device == argument(invocation, 1) ? invocation->call->start : 0;
        timed_list_collect(list, why);
        lock_give(&list->lock);
    }
}

const struct timing level_zero_list_wait_timing = {NULL, list_waited};
const struct timing level_zero_event_wait_timing = {NULL, event_waited};
const struct timing level_zero_other_wait_timing = {NULL, other_waited};
