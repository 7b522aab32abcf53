/*
 * The path of every call: no lock, no allocation, no system call. The host's vector registers stay
 * live throughout, so this and all that it inlines is compiled without them.
 */
#include <errno.h>

#include "preload/binding.h"
#include "preload/frame.h"
#include "preload/session.h"

ALWAYS_INLINE void copy_stack_arguments(struct frame *frame, size_t words)
{
    if (UNLIKELY(words == ABI_STACK_WORDS))
        words = call_readable_words(frame);
    shared_copy(frame->invocation.outgoing, frame->invocation.stack, words * sizeof(uint64_t));
}

ALWAYS_INLINE uintptr_t begin(struct frame *frame, const struct site *site,
                              struct recorder *recorder, struct open_call *open)
{
    frame->open = open;
    frame->start = clock_now();
    ring_open(recorder->writer.ring, open, frame->start);
    gate_set(recorder, GATE_OPEN);
    return site->real;
}

static __attribute__((noinline)) uintptr_t enter_fully(struct frame *frame)
{
    const struct site *site = frame->site;
    struct recorder *recorder = frame->recorder;
    copy_stack_arguments(frame, site->stack_words);
    gate_set(recorder, (uintptr_t)frame);
    struct open_call *open = ring_prepare(recorder->writer.ring, (uintptr_t)frame,
                                          atomic_load_explicit(&site->id, memory_order_relaxed));
    if (UNLIKELY(!open) && !(open = call_make_slot(frame)))
        return site->real;
    if (site->is_decoded) {
        frame->invocation.call = &open->call;
        decode_before(&frame->invocation, site->function);
    }
    return begin(frame, site, recorder, open);
}

static COLD uintptr_t enter_unprepared(struct frame *frame, uintptr_t caller)
{
    uintptr_t unrecorded = call_prepare(frame, caller);
    if (!unrecorded)
        return enter_fully(frame);
    copy_stack_arguments(frame, ABI_STACK_WORDS);
    return unrecorded;
}

/* A plain call outside any other runs through here without calling anything. */
uintptr_t call_enter(struct frame *frame, struct site *site, const uint64_t *stack,
                     uintptr_t caller)
{
    struct recorder *recorder = thread_recorder;
    /* Acquire: pairs with site_name(). */
    uint16_t id = atomic_load_explicit(&site->id, memory_order_acquire);
    frame->site = site;
    frame->recorder = recorder;
    frame->invocation.stack = stack;
    if (UNLIKELY(!recorder || !gate_is_open(recorder) || !id))
        return enter_unprepared(frame, caller);
    struct ring *ring = recorder->writer.ring;
    if (site->stack_words || site->is_decoded || UNLIKELY(!clock_uses_counter))
        return enter_fully(frame);
    gate_set(recorder, (uintptr_t)frame);
    if (UNLIKELY(state_open(ring_state(ring))))
        return enter_fully(frame);
    return begin(frame, site, recorder, ring_prepare(ring, (uintptr_t)frame, id));
}

/* Returns whether something was learnt that must be made durable. */
bool call_decode_after(struct frame *frame)
{
    struct invocation *invocation = &frame->invocation;
    const struct function *function = frame->site->function;
    int saved_errno = errno;
    invocation->real = frame->site->real;
    invocation->linker = &binding_linker;
    function->after(invocation, function);
    errno = saved_errno;
    return session_is_behind();
}

ALWAYS_INLINE void finish(struct frame *frame, struct recorder *recorder, uint64_t end,
                          bool is_behind)
{
    uint32_t words =
        ring_close(recorder->writer.ring, frame->open, ticks_between(frame->start, end));
    if (UNLIKELY(recorder_needs_service(recorder, words, end) || is_behind))
        call_service(recorder);
    else
        gate_set(recorder, GATE_OPEN);
}

/* False if the call was given up for lost, and counted as never returned. */
ALWAYS_INLINE bool still_has_slot(const struct frame *frame)
{
    return SHARED_LOAD(frame->open->frame) == (uintptr_t)frame &&
           frame->open->call.start == frame->start;
}

static __attribute__((noinline)) void leave_fully(struct frame *frame, struct recorder *recorder,
                                                  uint64_t end)
{
    if (UNLIKELY(!still_has_slot(frame))) {
        gate_set(recorder, GATE_OPEN);
        return;
    }
    const struct function *function = frame->site->function;
    frame->invocation.call = &frame->open->call;
    bool is_behind =
        decode_status(&frame->invocation, function) && function->after && call_decode_after(frame);
    finish(frame, recorder, end, is_behind);
}

__attribute__((noinline)) void call_leave_here(struct frame *frame, struct recorder *recorder)
{
    gate_set(recorder, (uintptr_t)frame);
    leave_fully(frame, recorder, clock_now());
}

void call_leave(struct frame *frame)
{
    struct recorder *recorder = frame->recorder;
    if (UNLIKELY(!recorder || recorder != thread_recorder || !gate_is_open(recorder))) {
        call_leave_elsewhere(frame);
    } else if (UNLIKELY(!clock_uses_counter)) {
        call_leave_here(frame, recorder);
    } else {
        gate_set(recorder, (uintptr_t)frame);
        uint64_t end = clock_counter();
        if (LIKELY(frame->site->is_status_only && (int32_t)frame->invocation.result[0] == 0 &&
                   state_open(ring_state(recorder->writer.ring)) == 1 && still_has_slot(frame)))
            finish(frame, recorder, end, false);
        else
            leave_fully(frame, recorder, end);
    }
}
