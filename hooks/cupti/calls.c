/*
 * A ring of the latest traced calls. Records come nearly in the order of their calls, so the next
 * one is usually beside the last; an index by id finds the others.
 */
#include "buffer/pages.h"
#include "hooks/cupti/cupti.h"

/* A stream queues about a thousand operations. */
#define CALL_LIMIT (1U << 16)
#define LAP_LIMIT 255

/* Every call of the driver takes an id, and most are not traced. */
#define INDEX_SIZE (1U << 18)

static struct table {
    struct traced_call calls[CALL_LIMIT]; /* the id is 0 while one changes */
    uint16_t places[INDEX_SIZE];
} * table;

static _Atomic uint32_t count;
static uint32_t latest; /* id */

bool cupti_calls_prepare(void)
{
    return table || (table = pages_map(sizeof(*table)));
}

/* A long kernel holds its buffer back, while other streams may go round the ring many times. */
static uint32_t take_place(void)
{
    for (;;) {
        uint32_t place = atomic_fetch_add_explicit(&count, 1, memory_order_relaxed) % CALL_LIMIT;
        struct traced_call *old = &table->calls[place];
        uint16_t laps = SHARED_LOAD(old->laps);
        if (LIKELY(!SHARED_LOAD(old->owed)) || laps == LAP_LIMIT)
            return place;
        SHARED_STORE(old->laps, (uint16_t)(laps + 1));
    }
}

uint32_t cupti_call_add(const struct traced_call *call)
{
    uint32_t place = take_place();
    struct traced_call *kept = &table->calls[place];
    SHARED_STORE(kept->correlation, 0);
    atomic_thread_fence(memory_order_release);
    SHARED_STORE(kept->list, call->list);
    SHARED_STORE(kept->function, call->function);
    SHARED_STORE(kept->laps, 0);
    SHARED_STORE(kept->owed, call->owed);
    SHARED_STORE(kept->tid, call->tid);
    SHARED_STORE(kept->start, call->start);
    SHARED_STORE(kept->work[0], call->work[0]);
    SHARED_STORE(kept->work[1], call->work[1]);
    /* Release: whoever sees the id sees the call. Pairs with read_at(). */
    __atomic_store_n(&kept->correlation, call->correlation, __ATOMIC_RELEASE);
    SHARED_STORE(table->places[call->correlation % INDEX_SIZE], (uint16_t)place);
    SHARED_STORE(latest, call->correlation);
    return place;
}

void cupti_call_rename(uint32_t place, uint64_t word)
{
    SHARED_STORE(table->calls[place].work[1], word);
}

void cupti_call_set_owed(uint32_t place, uint64_t owed)
{
    SHARED_STORE(table->calls[place].owed, owed);
}

ALWAYS_INLINE bool read_at(uint32_t place, uint32_t correlation, struct traced_call *call)
{
    const struct traced_call *kept = &table->calls[place];
    if (__atomic_load_n(&kept->correlation, __ATOMIC_ACQUIRE) != correlation)
        return false;
    *call = (struct traced_call){correlation,
                                 SHARED_LOAD(kept->list),
                                 SHARED_LOAD(kept->function),
                                 0,
                                 SHARED_LOAD(kept->tid),
                                 SHARED_LOAD(kept->owed),
                                 SHARED_LOAD(kept->start),
                                 {SHARED_LOAD(kept->work[0]), SHARED_LOAD(kept->work[1])}};
    atomic_thread_fence(memory_order_acquire);
    return SHARED_LOAD(kept->correlation) == correlation;
}

bool cupti_call_find(uint32_t correlation, uint32_t *place, struct traced_call *call)
{
    uint32_t guess = (*place + 1) % CALL_LIMIT;
    if (!correlation)
        return false;
    if (UNLIKELY(!read_at(guess, correlation, call))) {
        guess = SHARED_LOAD(table->places[correlation % INDEX_SIZE]);
        /* A much later call may have taken its place in the index. */
        bool is_old = (int32_t)(SHARED_LOAD(latest) - correlation) >= (int32_t)INDEX_SIZE;
        for (uint32_t left = is_old ? CALL_LIMIT : 0; !read_at(guess, correlation, call); left--) {
            if (!left)
                return false;
            guess = (guess + 1) % CALL_LIMIT;
        }
    }
    *place = guess;
    return true;
}
