/*
 * The path of every call: no lock, no allocation, no system call. The host's vector registers stay
 * live throughout, so this and all that it inlines is compiled without them.
 */
#include <errno.h>

#include "preload/base/stack_bounds.h"
#include "preload/call/allocated.h"
#include "preload/call/filter.h"
#include "preload/call/frame.h"
#include "preload/call/getters.h"
#include "preload/call/timing.h"
#include "preload/intercept/binding.h"
#include "preload/session/config.h"
#include "preload/session/session.h"
#include "preload/stacks/stacks.h"

static NEVER_INLINE void copy_many_stack_arguments(struct frame *frame, size_t words)
{
    const uint64_t *stack = frame->invocation.stack;
    bool crosses_page = ((uintptr_t)stack - 1) % SMALLEST_PAGE >=
                        SMALLEST_PAGE - sizeof(frame->invocation.outgoing);
    if (words == ABI_STACK_WORDS && crosses_page)
        words = call_readable_words(frame);
    if (words < ABI_STACK_WORDS) {
        shared_copy(frame->invocation.outgoing, stack, words * sizeof(uint64_t));
        return;
    }
#pragma GCC unroll 64
    for (size_t i = 0; i < ABI_STACK_WORDS; i++)
        SHARED_STORE(frame->invocation.outgoing[i], stack[i]);
}

/* Launches and copies have up to five, which is too few for a loop. */
ALWAYS_INLINE void copy_stack_arguments(struct frame *frame, size_t words)
{
    enum { FEW = 5 };
    const uint64_t *stack = frame->invocation.stack;
    if (UNLIKELY(words > FEW)) {
        copy_many_stack_arguments(frame, words);
        return;
    }
#pragma GCC unroll 5
    for (size_t i = 0; i < FEW; i++) {
        if (i == words)
            break;
        SHARED_STORE(frame->invocation.outgoing[i], stack[i]);
    }
}

ALWAYS_INLINE void decode(struct frame *frame, const struct site *site, struct open_call *open)
{
    copy_stack_arguments(frame, site->stack_words);
    frame->invocation.call = &open->call;
    if (site->has_work)
        decode_before(&frame->invocation, site->function);
}

ALWAYS_INLINE void add_lines(struct frame *frame, const struct site *site, struct open_call *open)
{
    if (interpreter_is_present() && site->lines)
        stacks_capture_script(frame->invocation.stack, frame->recorder->writer.ring, open,
                              site->lines == LINES_AND_CALLER);
}

ALWAYS_INLINE uint64_t begin(struct frame *frame, struct recorder *recorder, struct open_call *open,
                             uint64_t now)
{
    frame->open = open;
    frame->start = now;
    uint64_t state = ring_open(recorder->writer.ring, open, now);
    gate_set(recorder, GATE_OPEN);
    return state;
}

/* The general way in, for timed and filtered calls, and other clocks. */
static NEVER_INLINE uintptr_t enter_fully(struct frame *frame)
{
    const struct site *site = frame->site;
    struct recorder *recorder = frame->recorder;
    gate_set(recorder, (uintptr_t)frame);
    struct ring *ring = recorder->writer.ring;
    uint16_t id = atomic_load_explicit(&site->id, memory_order_relaxed);
    /* At a site's or a process's first call, the trampoline could not yet tell whether to skip. */
    bool needs_attention = filter_needs_attention(site) ||
                           atomic_load_explicit(&SWITCHES->skip, memory_order_relaxed) & site->skip;
    if (UNLIKELY(needs_attention) && filter_skips(site, ring)) {
        frame->recorder = NULL;
        gate_set(recorder, GATE_OPEN);
        copy_stack_arguments(frame, site->stack_words);
        return site->real;
    }
    struct open_call *open = state_open(ring_state(ring))
                                 ? ring_prepare(ring, (uintptr_t)frame, id)
                                 : open_call_init(ring->open, (uintptr_t)frame, id);
    frame->state = 0;
    bool is_in_gap = UNLIKELY(!open) && (open = ring_prepare_gap(ring, id));
    if (UNLIKELY(!open) && !(open = call_make_slot(frame))) {
        copy_stack_arguments(frame, site->stack_words);
        return site->real;
    }
    decode(frame, site, open);
    if (UNLIKELY(needs_attention))
        filter_decide(site, ring, open);
    frame->is_only_counted = false;
    if (UNLIKELY(site->getter) && !call_is(&open->call, FLAG_HIDDEN))
        getters_count(frame, &open->call);
    bool needs_stack = !call_is(&open->call, FLAG_HIDDEN) || call_is(&open->call, FLAG_DEFERRED) ||
                       site->function->adds_node;
    if (UNLIKELY(config.options.level == LEVEL_STACKS) && needs_stack)
        stacks_capture(frame->invocation.stack, &open->call);
    else if (needs_stack)
        add_lines(frame, site, open);
    uintptr_t real = call_is_timed(site, &open->call) ? timing_before(frame) : site->real;
    if (LIKELY(!is_in_gap)) {
        begin(frame, recorder, open, clock_now());
        return real;
    }
    frame->open = open;
    frame->start = clock_now();
    ring_open_gap(open, (uintptr_t)frame, frame->start);
    gate_set(recorder, GATE_OPEN);
    return real;
}

static NEVER_INLINE uintptr_t enter_decoded(struct frame *frame, const struct site *site,
                                            struct open_call *open)
{
    decode(frame, site, open);
    add_lines(frame, site, open);
    frame->state = begin(frame, frame->recorder, open, clock_counter());
    return frame->site->real;
}

static NEVER_INLINE uintptr_t enter_nested(struct frame *frame, const struct site *site,
                                           struct ring *ring, uint16_t id)
{
    struct open_call *open = ring_prepare_nested(ring, (uintptr_t)frame, id);
    if (UNLIKELY(!open))
        return enter_fully(frame);
    decode(frame, site, open);
    add_lines(frame, site, open);
    frame->state = 0;
    begin(frame, frame->recorder, open, clock_counter());
    return frame->site->real;
}

static COLD uintptr_t enter_unprepared(struct frame *frame)
{
    if (call_prepare(frame))
        return enter_fully(frame);
    copy_stack_arguments(frame, frame->site->stack_words);
    return frame->site->real;
}

/* A plain call outside any other runs through here without calling anything. */
uintptr_t call_enter(struct frame *frame, struct site *site, const uint64_t *stack)
{
    struct recorder *recorder = thread_recorder;
    /* Acquire: pairs with prepare_on_slow_path(). */
    uint16_t id = atomic_load_explicit(&site->id, memory_order_acquire);
    frame->site = site;
    frame->recorder = recorder;
    frame->invocation.stack = stack;
    if (UNLIKELY(!recorder || !gate_is_open(recorder) || !id))
        return enter_unprepared(frame);
    gate_set(recorder, (uintptr_t)frame);
    struct ring *ring = recorder->writer.ring;
    if (UNLIKELY(site->entry < ENTRY_PLAIN || filter_needs_attention(site)))
        return enter_fully(frame);
    if (UNLIKELY(state_open(ring_state(ring))))
        return enter_nested(frame, site, ring, id);
    struct open_call *open = open_call_init(ring->open, (uintptr_t)frame, id);
    if (site->entry == ENTRY_DECODED)
        return enter_decoded(frame, site, open);
    frame->state = begin(frame, recorder, open, clock_counter());
    return site->real;
}

ALWAYS_INLINE void run_decoder(struct frame *frame, DECODER((*decoder)))
{
    int saved_errno = errno;
    frame->invocation.real = frame->site->real;
    frame->invocation.linker = &binding_linker;
    decoder(&frame->invocation, frame->site->function);
    errno = saved_errno;
}

/* Returns whether something was learnt that must be made durable. */
bool call_decode_after(struct frame *frame)
{
    struct invocation *invocation = &frame->invocation;
    const struct function *function = frame->site->function;
    if (decode_status(invocation, function))
        decode_handle_after(invocation, function);
    else if (!function->after_any)
        return false;
    if (function->after)
        run_decoder(frame, function->after);
    bool is_deferred = call_is(invocation->call, FLAG_DEFERRED);
    if (UNLIKELY(is_deferred) && function->runtime->defer &&
        !call_has(invocation->call, FIELD_STATUS))
        run_decoder(frame, function->runtime->defer);
    if (UNLIKELY(is_deferred))
        call_count_as_deferred(frame);
    if (call_is(invocation->call, FLAG_ALLOCATES | FLAG_FREES))
        allocated_note(function->runtime, invocation->call);
    if (UNLIKELY(function->has_model))
        filter_decide_again(frame->site, invocation->call);
    bool may_have_named = function->after || function->has_model || is_deferred ||
                          call_has(invocation->call, FIELD_LIST);
    return may_have_named && session_is_behind();
}

ALWAYS_INLINE void finish(struct recorder *recorder, bool needs_service)
{
    if (UNLIKELY(needs_service))
        service_between_calls(recorder);
    else
        gate_set(recorder, GATE_OPEN);
}

/* Whether call_decode_after() would find nothing to do, unless a field asks for it. */
ALWAYS_INLINE bool is_decoded_enough(const struct frame *frame)
{
    return frame->site->quickness > ((int32_t)frame->invocation.result[0] != 0);
}

/* A call may have been given up for lost, and counted as never returned. */
ALWAYS_INLINE bool has_its_slot(const struct frame *frame)
{
    return SHARED_LOAD(frame->open->frame) == (uintptr_t)frame &&
           frame->open->call.start == frame->start;
}

static NEVER_INLINE void leave_fully(struct frame *frame, struct recorder *recorder, uint64_t end)
{
    struct open_call *open = frame->open;
    if (UNLIKELY(!has_its_slot(frame))) {
        gate_set(recorder, GATE_OPEN);
        return;
    }
    frame->invocation.call = &open->call;
    bool is_behind = (open->call.present & ~FIELDS_OF_PLACE || !is_decoded_enough(frame)) &&
                     call_decode_after(frame);
    if (UNLIKELY(call_is(&open->call, FLAG_FAILED)) && frame->site->getter &&
        frame->is_only_counted)
        getters_count_status(frame->site, (int32_t)frame->invocation.result[0]);
    uint64_t duration = ticks_between(frame->start, end);
    if (call_is_timed(frame->site, &open->call))
        timing_after(frame, recorder, duration);
    if (UNLIKELY(frame->site->filter & FILTER_MAY_LAUNCH_STEP_MARK))
        filter_count_step_late(frame->site, &open->call);
    struct ring *ring = recorder->writer.ring;
    uint64_t state = ring_state(ring);
    recorder->surcharge +=
        open->call.present && !call_is(&open->call, FLAG_HIDDEN) ? FIELDS_SURCHARGE : 0;
    uint32_t words =
        state_open(state) == 1 && !(open->call.present | duration >> RECORD_DURATION_BITS)
            ? ring_close_simply(ring, ring->open, state, duration, !work_is_empty(&open->call.work))
            : ring_close(ring, open, duration);
    finish(recorder,
           recorder_needs_service(recorder, words + recorder->surcharge, end) || is_behind);
}

NEVER_INLINE void call_leave_here(struct frame *frame, struct recorder *recorder)
{
    gate_set(recorder, (uintptr_t)frame);
    leave_fully(frame, recorder, clock_now());
}

static NEVER_INLINE void leave_nested(struct frame *frame, struct recorder *recorder,
                                      struct ring *ring)
{
    const struct open_call *open = frame->open;
    uint64_t state = ring_state(ring);
    if (!open->call.present || open->call.present & ~FIELDS_QUICK ||
        frame->site->entry < ENTRY_PLAIN || frame->site->filter || !is_decoded_enough(frame) ||
        open + 1 != ring->open + state_open(state) || !has_its_slot(frame)) {
        leave_fully(frame, recorder, clock_now());
        return;
    }
    uint64_t end = clock_counter();
    uint32_t words = ring_close_nested(ring, open, state, ticks_between(frame->start, end));
    recorder->surcharge += FIELDS_SURCHARGE;
    finish(recorder, recorder_needs_service(recorder, words + recorder->surcharge, end));
}

/* The quick way out is for a call that succeeded, in a ring where nothing else has happened. */
void call_leave(struct frame *frame)
{
    struct recorder *recorder = frame->recorder;
    if (UNLIKELY(!recorder || recorder != thread_recorder || !gate_is_open(recorder))) {
        call_leave_elsewhere(frame);
        return;
    }
    gate_set(recorder, (uintptr_t)frame);
    struct ring *ring = recorder->writer.ring;
    const struct site *site = frame->site;
    uint64_t state = frame->state;
    if (UNLIKELY(state != ring_state(ring) || !is_decoded_enough(frame) ||
                 ring->open[0].call.present)) {
        leave_nested(frame, recorder, ring);
        return;
    }
    uint64_t end = clock_counter();
    uint64_t duration = end - frame->start;
    if (UNLIKELY(duration >> RECORD_DURATION_BITS)) {
        leave_fully(frame, recorder, end);
        return;
    }
    uint32_t words = site->has_work ? ring_close_simply(ring, ring->open, state, duration, true)
                                    : ring_close_simply(ring, ring->open, state, duration, false);
    finish(recorder, recorder_needs_service(recorder, words, end));
}
