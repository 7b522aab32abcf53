/* pageable-copy: an asynchronous copy blocks its caller if the host's memory is not pinned. */
#include "tools/findings/rule.h"

/* Pinned memory moves at least so fast over PCIe 4, and twice as fast as it does by two copies. */
#define PINNED_BYTES_PER_NS 25

static double share_saved(const struct operation *call)
{
    double ns = call->span_count ? (double)call->device_ns : (double)call->bytes / BYTES_PER_NS;
    return GREATER(0.5, 1 - (double)call->bytes / PINNED_BYTES_PER_NS / GREATER(ns, 1.0));
}

static void see(const struct event *event, void *of_lane, void *of_process)
{
    const struct operation *call = event->call;
    if (!(call->function->traits & TRAIT_ASYNC) || call->bytes <= SMALL_COPY_BYTES ||
        (call->direction != DIRECTION_H2D && call->direction != DIRECTION_D2H))
        return;
    struct sighting *sighting = sighting_at(event, PAGEABLE_COPY, 0, spot_of(call));
    bool is_pageable = call->flags & FLAG_PAGEABLE;
    /* The rare one among pinned copies is not worth a finding. */
    sighting->values[0] += is_pageable ? 3 : -1;
    if (!is_pageable || sighting->values[0] <= 0)
        return;
    fix_edits(event, PAGEABLE_COPY,
              (struct edit){.takes_no_time = true, .work_saved = share_saved(call)});
    amounts_add(&sighting->amounts,
                (struct amounts){1, call->bytes, event_ns(event), event_ns(event), 0});
}

static void describe(struct out *out, const struct amounts *sum, const struct sighting *largest)
{
    out_format(out, "%s asynchronous copies of %s in all block the host for %s",
               readable_count(sum->count).text, readable_bytes(sum->bytes).text,
               readable_time(sum->involved_ns).text);
}

const struct rule rule_pageable_copy = {
    .name = "pageable-copy",
    .advice = "Allocate the host's buffer as pinned memory, or register it with the runtime.",
    .roles = ROLE(COPY),
    .see = see,
    .least_count = 3,
    .least_percent = 2,
    .describe = describe,
};
