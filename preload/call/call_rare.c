/* What a call seldom needs: a first binding, a spill, a full ring, an exit by another way. */
#include <errno.h>
#include <unistd.h>

#include "hooks/cupti/cupti.h"
#include "preload/base/lifecycle.h"
#include "preload/base/slow_path.h"
#include "preload/base/stack_bounds.h"
#include "preload/call/filter.h"
#include "preload/call/frame.h"
#include "preload/call/getters.h"
#include "preload/call/timing.h"
#include "preload/intercept/binding.h"
#include "preload/session/config.h"
#include "preload/session/session.h"
#include "preload/stacks/stacks.h"

static uint8_t entry_for(const struct site *site)
{
    if (getters_may_include(site))
        return ENTRY_GENERAL;
    if (config.options.device_time && timing_prepare(site))
        return ENTRY_TIMED;
    if (!clock_uses_counter || config.options.level == LEVEL_STACKS)
        return ENTRY_GENERAL;
    return site->stack_words || site->has_work || site->lines ? ENTRY_DECODED : ENTRY_PLAIN;
}

static void prepare_on_slow_path(void *argument)
{
    struct frame *frame = argument;
    struct site *site = frame->site;
    lifecycle_ensure_started();
    log_complaint();
    stacks_complain();
    uint16_t id = atomic_load(&site->id);
    if (!id)
        id = site_name(site, false);
    if (id)
        frame->recorder = recorder_for_thread((uintptr_t)frame);
    if (!frame->recorder) {
        atomic_fetch_add(&session->lost_calls, 1);
        /* With no trace, there is no `unseen` to say so. */
        if (!atomic_load(&session->is_open) && session_first_warning())
            log_line(LOG_WARN, "cannot record: out of memory; the program runs on unrecorded");
        return;
    }
    if (!atomic_load(&site->id)) {
        SHARED_STORE(site->entry, entry_for(site));
        filter_prepare(site, site_function_name(site));
        getters_prepare(site);
    }
    recorder_service(frame->recorder);
    /* Release: the binding is whole, and the name outlasts a kill. Pairs with call_enter(). */
    atomic_store(&site->id, id);
}

bool call_prepare(struct frame *frame)
{
    const struct function *function = frame->site->function;
    frame->recorder = NULL;
    if (function->is_unrecorded) {
        frame->invocation.linker = &binding_linker;
        function->before(&frame->invocation, function);
    } else if (!cupti_is_calling) {
        slow_path_run(prepare_on_slow_path, frame);
    }
    return frame->recorder;
}

static void name_deferred_on_slow_path(void *argument)
{
    struct site *site = argument;
    uint16_t id = site_name(site, true);
    session_catch_up();
    atomic_store(&site->deferred_id, id);
}

void call_count_as_deferred(struct frame *frame)
{
    if (!atomic_load(&frame->site->deferred_id))
        slow_path_run(name_deferred_on_slow_path, frame->site);
    uint16_t id = atomic_load(&frame->site->deferred_id);
    if (id)
        SHARED_STORE(frame->invocation.call->function, id);
}

static void push_and_open(struct recorder *recorder, const struct call *call)
{
    if (!call_is(call, FLAG_HIDDEN))
        ring_push(recorder->writer.ring, call);
    service_on_slow_path(recorder);
}

static void make_slot_on_slow_path(void *argument)
{
    struct frame *frame = argument;
    struct recorder *recorder = frame->recorder;
    uint16_t id = atomic_load(&frame->site->id);
    ring_give_up(&recorder->writer, false);
    frame->open = ring_prepare(recorder->writer.ring, (uintptr_t)frame, id);
    if (frame->open)
        return;
    names_add(NAME_UNSEEN, CATEGORY_OTHER,
              "the times of calls nested more than 256 deep, which are only counted");
    struct call call = {.start = clock_now(), .function = id};
    call_set(&call, FIELD_DEPTH, RING_OPEN_CALLS);
    call_flag(&call, FLAG_UNFINISHED | FLAG_NO_STATUS);
    frame->recorder = NULL;
    push_and_open(recorder, &call);
}

struct open_call *call_make_slot(struct frame *frame)
{
    slow_path_run(make_slot_on_slow_path, frame);
    return frame->open;
}

size_t call_readable_words(struct frame *frame)
{
    uintptr_t start = (uintptr_t)frame->invocation.stack;
    uintptr_t boundary = (start + SMALLEST_PAGE - 1) & -SMALLEST_PAGE;
    size_t words = (boundary - start) / sizeof(uint64_t);
    struct stack_bounds bounds = stack_bounds_of_thread();
    if (start - bounds.low >= bounds.size)
        bounds = stack_bounds_at(start);
    /* A coroutine's stack may end here, beside memory that is unmapped later. */
    return words >= ABI_STACK_WORDS || boundary - bounds.low < bounds.size ||
                   address_is_readable(boundary)
               ? ABI_STACK_WORDS
               : words;
}

struct recorder_search {
    uintptr_t frame;
    struct recorder *recorder;
};

static void find_recorder_on_slow_path(void *argument)
{
    struct recorder_search *search = argument;
    search->recorder = recorder_for_thread(search->frame);
}

struct recorder *call_find_recorder(uintptr_t frame)
{
    struct recorder_search search = {frame, NULL};
    slow_path_run(find_recorder_on_slow_path, &search);
    return search.recorder;
}

struct arrival {
    struct recorder *recorder;
    struct call call;
};

static void push_on_slow_path(void *argument)
{
    struct arrival *arrival = argument;
    push_and_open(arrival->recorder, &arrival->call);
}

void call_leave_elsewhere(struct frame *frame)
{
    /* A call that forked belongs to the parent's trace. */
    if (!frame->recorder || atomic_load(&frame->recorder->gate) == GATE_WIPED)
        return;
    struct arrival arrival;
    arrival.recorder = call_find_recorder((uintptr_t)frame);
    if (arrival.recorder == frame->recorder) {
        call_leave_here(frame, arrival.recorder);
        return;
    }
    /* A coroutine was resumed by another thread, which takes the call into its own ring. */
    struct call *call = &arrival.call;
    if (!arrival.recorder || !ring_steal(frame->open, (uintptr_t)frame, frame->start, call))
        return;
    gate_set(arrival.recorder, (uintptr_t)frame);
    call->duration = ticks_between(frame->start, clock_now());
    frame->invocation.call = call;
    call_decode_after(frame);
    if (call_is_timed(frame->site, call))
        timing_after(frame, arrival.recorder, call->duration);
    call->duration = call_net_ticks(call, call->duration);
    slow_path_run(push_on_slow_path, &arrival);
}
