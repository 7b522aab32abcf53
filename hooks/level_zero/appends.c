/* Sees to it that each launch, copy and fill signals an event whose timestamps we can read. */
#include "hooks/decode.h"
#include "hooks/level_zero/decoders.h"
#include "hooks/level_zero/timed_list.h"

enum { KEPT_OURS = EVENT_OURS, KEPT_HOSTS = EVENT_HOSTS, KEPT_LIST };

/*
 * Null if the command may run later, or many times. Any list may join a capture by waiting for an
 * event, and would take ours into the graph.
 */
static struct timed_list *list_that_runs(const struct invocation *invocation)
{
    return captures_are_open(&level_zero_captures) ? NULL : timed_list_of(argument(invocation, 1));
}

/*
 * Most commands end with their signal event and a list to wait for. For the others this is a
 * guess, and harmless: it is only looked up among the host's events.
 */
static uint64_t signal_event(const struct invocation *invocation, const struct function *function)
{
    bool is_long = function->arguments >= 5 && function->arguments != ARGUMENTS_UNKNOWN;
    return argument(invocation, function->handle.passing == PASSED_GIVEN ? function->handle.at
                                : is_long                                ? function->arguments - 2U
                                                                         : 2);
}

/* A barrier with nothing to wait for follows all earlier commands. */
static DECODER(command_append)
{
    struct timed_list *list = list_that_runs(invocation);
    bool is_barrier = function->role == ROLE_RECORD && function->arguments == 4;
    bool covers = list && (list->is_in_order || (is_barrier && !(uint32_t)argument(invocation, 3)));
    host_event_use(signal_event(invocation, function), list, covers, false, invocation->sink);
}

static bool is_work_that_counts(const struct invocation *invocation,
                                const struct function *function)
{
    return timing_is_wanted(function) && !call_is(invocation->call, FLAG_HIDDEN | FLAG_DEFERRED);
}

static DECODER(command_appended)
{
    if (timing_succeeded(invocation) && is_work_that_counts(invocation, function))
        invocation->sink->ask(invocation->sink, 1);
}

static DECODER(work_append)
{
    struct timed_list *list = list_that_runs(invocation);
    bool is_wanted = list && is_work_that_counts(invocation, function);
    uint64_t hosts = signal_event(invocation, function);
    unsigned can =
        host_event_use(hosts, list, list && list->is_in_order, is_wanted, invocation->sink);
    if (!is_wanted || !lock_take(&list->lock))
        return;
    timed_list_keep_up(list, invocation->sink);
    uint64_t ours = !hosts || can & EVENT_CAN_FOLLOW ? timed_list_take_event(list) : 0;
    lock_give(&list->lock);
    if (ours)
        argument_replace(invocation, function->handle.at, ours);
    else if (!(can & EVENT_CAN_BE_READ))
        return;
    invocation->kept[KEPT_OURS] = ours;
    invocation->kept[KEPT_HOSTS] = hosts;
    invocation->kept[KEPT_LIST] = (uintptr_t)list;
}

/* If the driver refuses the host's event, it would have refused the host's command. */
static void signal_hosts_event(struct invocation *invocation, const struct function *function,
                               const struct timed_list *list)
{
    int32_t status = timed_list_call(list, CALL_APPEND_SIGNAL, argument(invocation, 1),
                                     invocation->kept[KEPT_HOSTS]);
    if (!decode_code(invocation->call, function, status))
        invocation->result[0] = (uint32_t)status;
}

static DECODER(work_appended)
{
    const uint64_t *kept = invocation->kept;
    struct timed_list *list = (struct timed_list *)kept[KEPT_LIST];
    bool has_run = timing_succeeded(invocation);
    command_appended(invocation, function);
    if (has_run && kept[KEPT_OURS] && kept[KEPT_HOSTS])
        signal_hosts_event(invocation, function, list);
    if (!list || !lock_take(&list->lock))
        return;
    struct pending pending = {
        timing_span(invocation), timing_call_end(invocation), {kept[KEPT_OURS], kept[KEPT_HOSTS]}};
    /* Another thread may have seen the host's event signalled, and have reset it already. */
    struct event_signal signal = kept[KEPT_OURS] ? (struct event_signal){list, true, 0}
                                                 : host_event_signal(kept[KEPT_HOSTS]);
    if (has_run && signal.is_awaited && signal.list == list)
        backlog_add(&list->backlog, &pending);
    else if (kept[KEPT_OURS])
        timed_list_give_event(list, kept[KEPT_OURS]);
    if (has_run && list->is_synchronous)
        timed_list_collect(list, (struct list_collection){invocation->sink,
                                                          .covered = pending.span.call_start,
                                                          .deadline = pending.call_end});
    lock_give(&list->lock);
}

const struct timing level_zero_work_timing = {work_append, work_appended};
const struct timing level_zero_command_timing = {command_append, command_appended};
