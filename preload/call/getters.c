/* The host's vector registers are live here, so nothing uses them. */
#include "preload/call/getters.h"

_Static_assert(sizeof(struct getter) == GETTER_SIZE &&
                   offsetof(struct getter, rows) == GETTER_ROWS_AT &&
                   offsetof(struct getter, unwanted) == GETTER_UNWANTED_AT,
               "see buffer/getters.h");
_Static_assert(offsetof(struct recorder, getters) == RECORDER_GETTERS_AT &&
                   offsetof(struct site, attention) == SITE_ATTENTION_AT &&
                   offsetof(struct switches, attention) == SWITCHES_ATTENTION_AT &&
                   offsetof(struct site, getter) == SITE_GETTER_AT &&
                   1U << CATEGORY_OTHER == SKIP_OTHER,
               "see site_layout.h");

/* One that marks steps, or that finds every slot taken, is recorded. The first slot means none. */
void getters_prepare(struct site *site)
{
    static _Atomic unsigned taken;
    if (!getters_may_include(site) || site->filter)
        return;
    unsigned slot = atomic_fetch_add(&taken, 1) + 1;
    if (slot >= GETTER_SLOTS)
        return;
    /* Another thread may be preparing the site too, and counting in the slot that it has given. */
    __atomic_compare_exchange_n(&site->getter, &(uint8_t){0}, (uint8_t)slot, false,
                                __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

void getters_count(struct frame *frame, struct call *call)
{
    struct getter *getter = &frame->recorder->getters[frame->site->getter];
    if (getter->rows < GETTER_ROWS) {
        SHARED_STORE(getter->function, call->function);
        SHARED_STORE(getter->rows, getter->rows + 1);
        return;
    }
    __atomic_fetch_add(&getter->calls, 1, __ATOMIC_RELAXED);
    call_flag(call, FLAG_HIDDEN);
    frame->is_only_counted = true;
}

void getters_count_status(const struct site *site, int32_t status)
{
    /* Null in a child that was forked during the call. */
    struct getter *getters = thread_recorder ? thread_recorder->getters : NULL;
    if (getters && site->function->status == STATUS_RETURNED &&
        decode_is_failure(site->function, status))
        __atomic_fetch_add(&getters[site->getter].errors, 1, __ATOMIC_RELAXED);
}
