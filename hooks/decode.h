/* Gives a call the meaning that its table row describes. */
#pragma once

#include "hooks/handle_map.h"
#include "hooks/hook.h"

static inline bool decode_is_needed_before(const struct function *function)
{
    return function->status > 0 || function->stream || function->bytes || function->direction ||
           function->blocking || function->handle.passing || function->before;
}

/* `stream` comes from hook_new_stream(). */
ALWAYS_INLINE void decode_stream(struct work *work, uint64_t stream)
{
    work->words[work_places[FIELD_STREAM].word] |= stream;
}

/* For a call that has no stream or device yet. */
ALWAYS_INLINE void decode_set_stream(struct call *call, uint64_t stream)
{
    struct work work = call->work;
    decode_stream(&work, stream);
    work_store(call->work.words, work);
}

/* Any present field sends a call out by the general way, which runs its `after`. */
ALWAYS_INLINE void decode_request_after(struct call *call)
{
    call_flag(call, 0);
}

/* A caller that passes null does not want the code, but we do. */
ALWAYS_INLINE void decode_catch_status(struct invocation *invocation, unsigned number)
{
    invocation->status = (int32_t *)argument(invocation, number);
    if (invocation->status)
        return;
    invocation->own_status = 0;
    invocation->status = &invocation->own_status;
    argument_replace(invocation, number, (uintptr_t)invocation->status);
}

/* Without a handle the call keeps the quick way out. */
ALWAYS_INLINE void decode_set_handle(struct call *call, uint64_t handle)
{
    if (handle)
        call_set(call, FIELD_HANDLE, handle);
}

/* The pointer is kept, because a timer may put one of its own in the place of null. */
ALWAYS_INLINE void decode_expect_handle(struct invocation *invocation, unsigned number)
{
    invocation->handle = argument_pointer(invocation, number);
    if (UNLIKELY(invocation->handle))
        decode_request_after(invocation->call);
}

ALWAYS_INLINE void decode_handle_before(struct invocation *invocation,
                                        const struct function *function)
{
    enum passing passing = function->handle.passing;
    unsigned at = function->handle.at;
    if (passing == PASSED_GIVEN)
        decode_set_handle(invocation->call, argument(invocation, at));
    else if (passing == PASSED_WRITTEN)
        decode_expect_handle(invocation, at);
    else if (passing == PASSED_RESULT)
        decode_request_after(invocation->call);
    else if (passing == PASSED_POINTED_AT || (uint32_t)argument(invocation, at - 1) == 1)
        decode_set_handle(invocation->call, argument_written(invocation, at));
}

/* For a call that has succeeded. */
ALWAYS_INLINE void decode_handle_after(struct invocation *invocation,
                                       const struct function *function)
{
    if (function->handle.passing == PASSED_RESULT)
        decode_set_handle(invocation->call, invocation->result[0]);
    else if (function->handle.passing == PASSED_WRITTEN && invocation->handle)
        decode_set_handle(invocation->call, *invocation->handle);
}

ALWAYS_INLINE void decode_before(struct invocation *invocation, const struct function *function)
{
    if (function->decodes_alone) {
        function->before(invocation, function);
        return;
    }
    struct call *call = invocation->call;
    struct work work = {{0}};
    if (function->stream) {
        uint64_t handle =
            function->stream < STREAM_DEFAULT ? argument(invocation, function->stream) : 0;
        decode_stream(&work, function->runtime->locate(call, function, handle));
    }
    if (function->bytes)
        call_add(call, &work, FIELD_BYTES, argument(invocation, function->bytes));
    if (function->direction)
        call_add(call, &work, FIELD_DIRECTION, function->direction);
    work_store(call->work.words, work);
    if (function->handle.passing)
        decode_handle_before(invocation, function);
    if (function->blocking && (uint32_t)argument(invocation, function->blocking))
        call_flag(call, FLAG_BLOCKS);
    if (function->status > 0)
        decode_catch_status(invocation, (unsigned)function->status);
    if (function->before)
        function->before(invocation, function);
}

/* For a code other than 0. */
ALWAYS_INLINE bool decode_is_failure(const struct function *function, int32_t code)
{
    return code != function->runtime->not_ready && !function->repeats_error;
}

ALWAYS_INLINE bool decode_code(struct call *call, const struct function *function, int32_t code)
{
    if (LIKELY(code == 0))
        return true;
    call_set(call, FIELD_STATUS, zigzag_encode(code));
    if (decode_is_failure(function, code))
        call_flag(call, FLAG_FAILED);
    return false;
}

/* Returns whether the call succeeded. */
ALWAYS_INLINE bool decode_status(struct invocation *invocation, const struct function *function)
{
    struct call *call = invocation->call;
    if (LIKELY(function->status == STATUS_RETURNED))
        return decode_code(call, function, (int32_t)invocation->result[0]);
    if (function->status > 0)
        return decode_code(call, function, *invocation->status);
    if (function->status == STATUS_NONE || invocation->result[0])
        return true;
    call_flag(call, FLAG_FAILED);
    return false;
}
