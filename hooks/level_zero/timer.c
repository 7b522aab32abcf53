/* Says which of Level Zero's functions take part in timing, and ends it with the process. */
#include "hooks/level_zero/decoders.h"
#include "hooks/level_zero/timed_list.h"

static const struct timing *timing_for(const struct function *function)
{
    static const struct named_timing named[] = {
        {"zeCommandListCreateImmediate", &level_zero_list_timing},
        {"zeCommandListDestroy", &level_zero_list_end_timing},
        {"zeContextDestroy", &level_zero_context_end_timing},
        {"zeCommandListHostSynchronize", &level_zero_list_wait_timing},
        {"zeEventHostSynchronize", &level_zero_event_wait_timing},
        {"zeEventQueryStatus", &level_zero_event_wait_timing},
        {"zeEventPoolCreate", &level_zero_pool_timing},
        {"zeEventPoolGetFlags", &level_zero_pool_flags_timing},
        {"zeEventPoolDestroy", &level_zero_pool_end_timing},
        {"zeEventCreate", &level_zero_event_timing},
        {"zeEventCounterBasedCreate", &level_zero_counter_event_timing},
        {"zexCounterBasedEventCreate2", &level_zero_counter_event_timing},
        {"zeEventHostReset", &level_zero_event_reset_timing},
        {"zeEventHostSignal", &level_zero_event_signal_timing},
        {"zeEventDestroy", &level_zero_event_end_timing},
        {"zeCommandListAppendEventReset", &level_zero_handed_event_timing},
        {"zeCommandListUpdateMutableCommandSignalEventExp", &level_zero_handed_event_timing},
        /* A graph may run in parts, and its event has the times of only one. */
        {"zeCommandListAppendGraphExp", &level_zero_command_timing},
        {"zeCommandListAppendGraphExt", &level_zero_command_timing},
        {0}};
    const struct timing *timing = timing_named(named, function->name);
    if (timing)
        return timing;
    if (timing_is_wanted(function) && function->handle.passing == PASSED_GIVEN)
        return &level_zero_work_timing;
    if (timing_is_wanted(function) || function->at[AT_APPENDS])
        return &level_zero_command_timing;
    return function->category == CATEGORY_SYNC ? &level_zero_other_wait_timing : NULL;
}

static void drain(struct span_sink *sink, const struct linker *linker)
{
    timed_lists_collect((struct list_collection){sink, .is_last = true}, TIMED_LIST_PATIENCE);
}

static void forget(void)
{
    for (struct timed_list *list = timed_lists(); list; list = list->next) {
        timed_list_abandon(list);
        lock_give(&list->lock);
    }
}

static void unload(uintptr_t start, uintptr_t end)
{
    for (struct timed_list *list = timed_lists(); list; list = list->next)
        if (list->calls[CALL_EVENT_QUERY] - start < end - start)
            timed_list_abandon(list);
}

const struct timer level_zero_timer = {timing_for, drain, forget, unload};
