/* Finds the call around a record. */
#include "buffer/tally_shares.h"

#include "buffer/ring.h"

static NEVER_INLINE struct outer outer_among_open(const struct tally *tally, uint64_t start,
                                                  uint64_t depth)
{
    if (!tally->open)
        return (struct outer){OUTER_NOT_KNOWN, true};
    uint32_t count = state_open(atomic_load_explicit(tally->state, memory_order_relaxed));
    for (uint32_t above = LESSER(count, RING_OPEN_CALLS); above; above--) {
        const struct call *call = &tally->open[above - 1].call;
        if (SHARED_LOAD(tally->open[above - 1].frame) && call->start <= start &&
            !call_is(call, FLAG_HIDDEN) && call_get(call, FIELD_DEPTH, 0) == depth - 1)
            return (struct outer){call->function % FUNCTION_LIMIT, call_has(call, FIELD_BYTES)};
    }
    return (struct outer){0};
}

struct outer outer_of(const struct tally *tally, struct lookahead *ahead, const uint64_t *record,
                      const uint64_t *next, uint64_t depth)
{
    struct outer_record *found = &ahead->found[depth % COUNT_OF(ahead->found)];
    if (found->depth != depth || found->record < next) {
        while (next < ahead->end && record_get(next, FIELD_DEPTH, 0) >= depth)
            next += record_words(next);
        *found = (struct outer_record){next, depth};
    }
    const uint64_t *outer = found->record;
    if (UNLIKELY(outer >= ahead->end || outer[0] > record[0]))
        return outer_among_open(tally, record[0], depth);
    return (struct outer){record_function(outer), record_has(outer, FIELD_BYTES)};
}
