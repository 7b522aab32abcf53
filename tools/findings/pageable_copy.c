/* pageable-copy: an asynchronous copy blocks its caller if the host's memory is not pinned. */
#include "tools/findings/rule.h"

/* No bus is slower than this, in bytes per nanosecond. */
#define SLOWEST 1

struct habit {
    uint64_t best_bytes; /* the fastest copy that blocked */
    uint64_t best_ns;
};

/* Without what it spent waiting for earlier work. */
static uint64_t transfer_ns(const struct event *event, struct habit *habit)
{
    if (event->has_span)
        return LESSER(event->span_ns, event_ns(event));
    uint64_t ns = event_ns(event);
    if (!event->process->pending_count)
        return ns;
    ns = LESSER(ns, event->bytes / SLOWEST);
    return habit->best_bytes
               ? LESSER(ns, (uint64_t)((uint128)event->bytes * habit->best_ns / habit->best_bytes))
               : ns;
}

static void see(const struct event *event, void *of_thread, void *of_process)
{
    if (!(event->call->function->traits & TRAIT_ASYNC) || event->bytes <= SMALL_COPY_BYTES ||
        (event->direction != DIRECTION_H2D && event->direction != DIRECTION_D2H))
        return;
    struct habit *habit = of_thread;
    struct claim *claim = claim_at(event, PAGEABLE_COPY, 0, spot_of(event->call));
    bool blocked = event->call->flags & FLAG_PAGEABLE;
    /* The rare one among pinned copies is not worth a finding. */
    claim->values[0] += blocked ? 3 : -1;
    if (!blocked || claim->values[0] <= 0)
        return;
    if ((uint128)event->bytes * habit->best_ns >= (uint128)habit->best_bytes * event_ns(event))
        *habit = (struct habit){event->bytes, event_ns(event)};
    /* Pageable memory is copied twice, first to the driver's buffer. */
    claim_add(claim, event->start_ns, event->end_ns,
              (struct amounts){1, event->bytes, event_ns(event), transfer_ns(event, habit) / 2, 0});
}

static void describe(struct out *out, const struct amounts *sum, const struct claim *largest)
{
    out_format(out, "%s asynchronous copies of %s in all block the host for %s",
               readable_count(sum->count).text, readable_bytes(sum->bytes).text,
               readable_time(sum->involved_ns).text);
}

const struct rule rule_pageable_copy = {
    .name = "pageable-copy",
    .advice = "Allocate the host's buffer as pinned memory, or register it with the runtime.",
    .roles = ROLE(COPY),
    .thread_size = sizeof(struct habit),
    .see = see,
    .least_count = 3,
    .least_percent = 2,
    .describe = describe,
};
