/* What the trampoline keeps on the stack during a call, and the steps that it calls. */
#pragma once

#include "hooks/decode.h"
#include "preload/intercept/service.h"
#include "preload/intercept/sites.h"
#include "preload/session/recorder.h"

struct frame {
    struct invocation invocation;
    struct site *site;
    struct recorder *recorder; /* null for a call that is forwarded without a record */
    struct open_call *open;
    uint64_t start;
    uint64_t state;       /* of the ring as the call began, or 0 if it cannot leave the quick way */
    bool is_only_counted; /* set for the calls of a getter */
};

_Static_assert(sizeof(struct frame) <= FRAME_SIZE && FRAME_SIZE % 64 == 0, "see site_layout.h");
_Static_assert(offsetof(struct invocation, registers) == (size_t)ABI_REGISTERS_AT &&
                   offsetof(struct invocation, result) == (size_t)ABI_RESULT_AT,
               "see abi.h");

/* `stack` is the caller's first stack argument. Returns the real function. */
uintptr_t call_enter(struct frame *frame, struct site *site, const uint64_t *stack);
void call_leave(struct frame *frame);

/* The rare halves of those two, in call_rare.c. */

/* Names the site and finds a recorder. False if the call is to be forwarded without a record. */
bool call_prepare(struct frame *frame);

/* recorder_for_thread(), from anywhere. */
struct recorder *call_find_recorder(uintptr_t frame);

/* A slot in a ring that had none free; or null, and the call has been counted without its times. */
struct open_call *call_make_slot(struct frame *frame);

/* How many words of the caller's stack can be read, at most ABI_STACK_WORDS. */
size_t call_readable_words(struct frame *frame);

/* For a call that returns in another thread or process than it began in, or in a handler. */
void call_leave_elsewhere(struct frame *frame);

/* Moves the call to a function of its own, so that no total takes it for work that ran. */
void call_count_as_deferred(struct frame *frame);

/* The two steps of leaving that call_leave_elsewhere() shares. */
void call_leave_here(struct frame *frame, struct recorder *recorder);
bool call_decode_after(struct frame *frame);
