/*
 * Times the commands that are still to run when their queue is released. Keeping their events would
 * keep the queue and its context alive, so the runtime calls back as each one ends instead.
 *
 * A callback, on any thread, writes only its own orphan and the two counts. The rest is under
 * `lock`.
 */
#include "buffer/clock.h"
#include "hooks/opencl/timed_queue.h"

struct orphan {
    struct litter *litter;
    struct pending pending;
    uint64_t queued_ns;
    uint64_t start_ns;
    uint64_t end_ns;
    _Atomic uint64_t seen; /* the tick of its callback, which follows the three above */
};

/* What one queue left. The queue's own record may go to another by then. */
struct litter {
    struct litter *next;
    size_t size;
    const struct linker *linker;
    uintptr_t get_times;
    struct device_clock clock;
    struct bound last;
    bool is_in_order;
    _Atomic size_t awaited;
    size_t count;
    struct orphan orphans[];
};

static struct lock lock;
static struct litter *litters;
static atomic_bool is_any_complete;

/* The litter may be gone as soon as this has counted the last. */
static void count_down(struct litter *litter)
{
    if (atomic_fetch_sub(&litter->awaited, 1) == 1)
        atomic_store(&is_any_complete, true);
}

static void read_times(void *argument)
{
    struct orphan *orphan = argument;
    uintptr_t get = orphan->litter->get_times;
    orphan->queued_ns = opencl_info(get, orphan->pending.events[0], CL_PROFILING_COMMAND_QUEUED);
    orphan->start_ns = opencl_info(get, orphan->pending.events[0], CL_PROFILING_COMMAND_START);
    orphan->end_ns = opencl_info(get, orphan->pending.events[0], CL_PROFILING_COMMAND_END);
    atomic_store(&orphan->seen, clock_now());
}

static void ended(uint64_t event, int32_t status, void *argument)
{
    struct orphan *orphan = argument;
    struct litter *litter = orphan->litter;
    orphan->pending.events[0] = event;
    /* A driver goes on working while the program closes the loader, and afterwards. */
    if (status == CL_COMPLETE)
        litter->linker->while_loaded(litter->get_times, "clGetEventProfilingInfo", read_times,
                                     orphan);
    count_down(litter);
}

struct adoption {
    const struct timed_queue *queue;
    struct litter *litter;
    size_t room;
    int32_t (*call_back)(uint64_t event, int32_t status, void (*)(uint64_t, int32_t, void *),
                         void *);
};

static enum backlog_verdict adopt(const struct pending *pending, void *context)
{
    struct adoption *adoption = context;
    struct litter *litter = adoption->litter;
    if (litter && litter->count < adoption->room) {
        struct orphan *orphan = &litter->orphans[litter->count++];
        *orphan = (struct orphan){.litter = litter, .pending = *pending};
        atomic_fetch_add(&litter->awaited, 1);
        if (adoption->call_back(pending->events[0], CL_COMPLETE, ended, orphan) != 0)
            count_down(litter);
    }
    adoption->queue->release_event(pending->events[0]);
    return VERDICT_DONE;
}

void orphans_adopt(struct timed_queue *queue, const struct invocation *invocation)
{
    struct adoption adoption = {.queue = queue, .room = backlog_count(&queue->backlog)};
    if (!adoption.room)
        return;
    adoption.call_back =
        (__typeof__(adoption.call_back))opencl_sibling(invocation, "clSetEventCallback");
    size_t size = sizeof(struct litter) + adoption.room * sizeof(struct orphan);
    struct litter *litter = adoption.litter = adoption.call_back ? pages_map(size) : NULL;
    if (litter)
        *litter = (struct litter){.size = size,
                                  .linker = invocation->linker,
                                  .get_times = (uintptr_t)queue->get_times,
                                  .clock = queue->clock,
                                  .last = queue->last,
                                  .is_in_order = queue->is_in_order,
                                  .awaited = 1};
    backlog_collect(&queue->backlog, 0, adopt, &adoption);
    if (!litter || !lock_take(&lock))
        return;
    litter->next = litters;
    litters = litter;
    lock_give(&lock);
    count_down(litter);
}

static void add_spans(struct litter *litter, struct span_sink *sink)
{
    for (struct orphan *each = litter->orphans; each < litter->orphans + litter->count; each++) {
        uint64_t seen = atomic_exchange(&each->seen, 0);
        if (!seen || !each->start_ns || each->start_ns > each->end_ns)
            continue;
        timed_queue_tie(&litter->clock, &each->pending, each->queued_ns, each->start_ns);
        if (litter->is_in_order)
            each->start_ns = start_in_order(&litter->last, each->start_ns, each->end_ns);
        device_clock_place(&litter->clock, &each->pending.span, each->start_ns, each->end_ns, seen,
                           &litter->last);
        sink->add(sink, &each->pending.span);
    }
}

void orphans_collect(struct span_sink *sink, bool is_exiting)
{
    if (LIKELY(!is_exiting && !atomic_load(&is_any_complete)) ||
        !lock_try(&lock, is_exiting ? TIMED_QUEUE_PATIENCE : 0))
        return;
    atomic_store(&is_any_complete, false);
    for (struct litter **link = &litters, *litter; (litter = *link);) {
        bool is_complete = !atomic_load(&litter->awaited);
        if (is_complete || is_exiting)
            add_spans(litter, sink);
        if (is_complete) {
            *link = litter->next;
            pages_unmap(litter, litter->size);
        } else {
            link = &litter->next;
        }
    }
    lock_give(&lock);
}

void orphans_forget(void)
{
    litters = NULL;
    lock_give(&lock);
}
