/* Turns CUPTI's records into spans. */
#include "buffer/clock.h"
#include "buffer/lock.h"
#include "hooks/cupti/cupti.h"

#define RATE_BITS 32

static struct lock collector;

struct collection {
    struct span_sink *sink;
    const struct linker *linker;
    uint64_t rate; /* ticks in a nanosecond, in fixed point */
    uint32_t place;
    struct traced_call call; /* the last that was found */
};

ALWAYS_INLINE uint64_t to_ticks(const struct collection *collection, int64_t ns)
{
    return (uint64_t)(((int128)ns * (int64_t)collection->rate + (1U << (RATE_BITS - 1))) >>
                      RATE_BITS);
}

/* Work that had not ended at a forced flush has no times. */
ALWAYS_INLINE void add_record(struct collection *collection, const struct cupti_buffer *buffer,
                              const struct cupti_record *record)
{
    uint32_t correlation = cupti_correlation(record);
    struct traced_call *call = &collection->call;
    if (UNLIKELY(!record->start || record->end < record->start || !correlation) ||
        (call->correlation != correlation &&
         !cupti_call_find(correlation, &collection->place, call))) {
        call->correlation = 0;
        return;
    }
    uint64_t start = buffer->ticks + to_ticks(collection, (int64_t)(record->start - buffer->ns));
    struct span span = {call->start,
                        {call->work[0], call->work[1]},
                        call->function,
                        call->tid,
                        (int64_t)(start - call->start) < 0 ? call->start : start,
                        to_ticks(collection, (int64_t)(record->end - record->start)),
                        SPAN_TRACED};
    if (cupti_node(record))
        span.source |= cupti_item_of(record, call, collection->linker);
    else if (record->kind != CUPTI_KIND_KERNEL)
        span.work[0] = record->bytes + 1;
    /* A record that was not expected must not make up for one that is lost. */
    if (LIKELY(call->owed))
        cupti_call_set_owed(collection->place, --call->owed);
    else
        collection->sink->ask(collection->sink, 1);
    collection->sink->add(collection->sink, &span);
}

void cupti_collect(struct span_sink *sink, const struct linker *linker, uint32_t patience)
{
    if (!atomic_load(&cupti_returned) || !lock_try(&collector, patience))
        return;
    static uint32_t place;
    struct clock_pair now = clock_pair_now();
    struct collection collection = {
        sink, linker,
        (uint64_t)(((uint128)(now.ticks - clock_start.ticks) << RATE_BITS) /
                   GREATER(now.monotonic_ns - clock_start.monotonic_ns, 1)),
        .place = place};
    for (struct cupti_buffer *next, *buffer = cupti_buffers_take(); buffer; buffer = next) {
        for (const struct cupti_record *record = NULL;
             !cupti.next_record(buffer->data, buffer->used, &record);)
            add_record(&collection, buffer, record);
        next = buffer->next;
        cupti_buffer_recycle(buffer);
    }
    place = collection.place;
    lock_give(&collector);
}
