/* Ends the call that an exception or a cancellation leaves. */
#include <errno.h>
#include <unwind.h>

#include "preload/call/frame.h"
#include "preload/intercept/binding.h"

/* In libgcc's context, the stack pointer follows one word for each register. */
#if defined(__x86_64__)
#define LIBGCC_STACK_POINTER_AT 18
#else
#define LIBGCC_STACK_POINTER_AT 98
#endif

/*
 * We link against no unwinder, so the one at work is asked. One that exports nothing is linked
 * statically, and is taken for libgcc's. If it is another, the answer is the frame of no open call.
 */
static uintptr_t stack_pointer_of(struct _Unwind_Context *context, uintptr_t unwinder)
{
    int saved_errno = errno;
    uintptr_t get = binding_linker.sibling(unwinder, "_Unwind_GetCFA");
    errno = saved_errno;
    return get ? ((uintptr_t(*)(struct _Unwind_Context *))get)(context)
               : ((const uintptr_t *)context)[LIBGCC_STACK_POINTER_AT];
}

/*
 * Null for a call that has no record here. A call that a longjmp left may have had the same
 * address, so the frame must name the slot too.
 */
static struct open_call *slot_at(struct recorder *recorder, uintptr_t address)
{
    struct ring *ring = recorder->writer.ring;
    const struct frame *frame = (const struct frame *)address;
    for (uint32_t above = state_open(ring_state(ring)); address && above; above--) {
        struct open_call *open = &ring->open[above - 1];
        if (SHARED_LOAD(open->frame) == address && frame->recorder == recorder &&
            frame->open == open && frame->start == open->call.start)
            return open;
    }
    return NULL;
}

/* The trampoline's personality routine. Its struct frame lies at its stack pointer. */
_Unwind_Reason_Code call_unwound(int version, _Unwind_Action actions, uint64_t exception_class,
                                 struct _Unwind_Exception *exception,
                                 struct _Unwind_Context *context);

_Unwind_Reason_Code call_unwound(int version, _Unwind_Action actions, uint64_t exception_class,
                                 struct _Unwind_Exception *exception,
                                 struct _Unwind_Context *context)
{
    struct recorder *recorder = thread_recorder;
    if (!(actions & _UA_CLEANUP_PHASE) || !recorder || !gate_is_open(recorder))
        return _URC_CONTINUE_UNWIND;
    gate_set(recorder, (uintptr_t)__builtin_frame_address(0));
    uint64_t end = clock_now();
    struct open_call *open =
        slot_at(recorder, stack_pointer_of(context, (uintptr_t)__builtin_return_address(0)));
    if (open) {
        call_flag(&open->call, FLAG_NO_STATUS);
        ring_close(recorder->writer.ring, open, ticks_between(open->call.start, end));
    }
    service_between_calls(recorder);
    return _URC_CONTINUE_UNWIND;
}
