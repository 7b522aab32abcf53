/* Numbers streams, and knows which of them are being captured into a graph. */
#include "hooks/decode.h"
#include "hooks/gpu/gpu.h"

static THREAD_LOCAL uint64_t stream_inside; /* the handle that gpu_set_stream() got last */

/* Its number only: it follows the thread from device to device. */
static THREAD_LOCAL uint64_t own_streams[VENDOR_COUNT];

/* A stream that was made before we could see it is taken to be on the thread's device. */
static NEVER_INLINE uint64_t learn_stream(const struct function *function, uint64_t handle)
{
    uint64_t stream = hook_new_stream(gpu_device(function->runtime));
    handle_map_create(&vendor_of(function)->streams, handle, (struct handle_value){stream, 0});
    return stream;
}

static NEVER_INLINE uint64_t default_stream(const struct function *function, uint64_t handle)
{
    uint64_t device = place_bits(FIELD_DEVICE, gpu_device(function->runtime));
    if (function->stream == STREAM_NONE_BUT_DEVICE)
        return device;
    if (handle == HANDLE_LEGACY || (!handle && !function->is_per_thread))
        return device | place_bits(FIELD_STREAM, 0);
    uint64_t *own = &own_streams[function->runtime->vendor];
    if (!*own)
        *own = hook_new_stream(NO_DEVICE);
    return device | *own;
}

static NEVER_INLINE uint64_t defer_if_captured(struct call *call, const struct function *function,
                                               uint64_t stream)
{
    bool is_work = function->category != CATEGORY_OTHER && function->category != CATEGORY_SYNC &&
                   function->stream < STREAM_DEFAULT;
    if (is_work && captures_of_stream(&vendor_of(function)->captures, stream))
        call_flag(call, FLAG_DEFERRED);
    return stream;
}

uint64_t gpu_locate(struct call *call, const struct function *function, uint64_t handle)
{
    struct vendor *vendor = vendor_of(function);
    uint64_t stream = handle <= HANDLE_PER_THREAD ? default_stream(function, handle)
                                                  : handle_map_first(&vendor->streams, handle);
    if (UNLIKELY(!stream && handle > HANDLE_PER_THREAD))
        stream = learn_stream(function, handle);
    if (UNLIKELY(captures_are_open(&vendor->captures)))
        return defer_if_captured(call, function, stream);
    return stream;
}

void gpu_set_stream(struct call *call, const struct function *function, uint64_t handle)
{
    stream_inside = handle;
    decode_set_stream(call, gpu_locate(call, function, handle));
}

/* Some releases of HIP crash on HANDLE_LEGACY. */
uint64_t gpu_stream_handle(const struct invocation *invocation, const struct function *function)
{
    uint64_t handle = !function->stream                   ? stream_inside
                      : function->stream < STREAM_DEFAULT ? argument(invocation, function->stream)
                                                          : 0;
    if (!handle)
        return function->is_per_thread ? HANDLE_PER_THREAD : 0;
    return handle == HANDLE_LEGACY ? 0 : handle;
}

bool gpu_is_default_stream(uint8_t vendor, uint64_t number)
{
    return !number || place_bits(FIELD_STREAM, number) == own_streams[vendor];
}

/* The layer beneath, if we saw it, has just numbered the same stream. */
DECODER(gpu_stream_created)
{
    uint64_t handle = argument_written(invocation, function->at[0]);
    uint64_t stream = call_has(invocation->call, FIELD_NESTED)
                          ? handle_map_first(&vendor_of(function)->streams, handle)
                          : 0;
    decode_set_stream(invocation->call, stream ? stream : learn_stream(function, handle));
    gpu_device_used(invocation, function);
}

DECODER(gpu_stream_destroyed)
{
    struct vendor *vendor = vendor_of(function);
    uint64_t handle = argument(invocation, function->stream);
    struct work work = {{0}};
    decode_stream(&work, handle_map_first(&vendor->streams, handle));
    /* Another thread may have got the same handle, and a new number, already. */
    if (work_place(&work, FIELD_STREAM) == work_place(&invocation->call->work, FIELD_STREAM))
        handle_map_forget(&vendor->streams, handle);
    captures_forget_stream(&vendor->captures, invocation->call);
}

DECODER(gpu_capture_begun)
{
    captures_begin(&vendor_of(function)->captures, invocation);
}

DECODER(gpu_capture_end)
{
    captures_end(&vendor_of(function)->captures, invocation->call);
}

DECODER(gpu_event_recorded)
{
    captures_signal(&vendor_of(function)->captures, invocation->call,
                    argument(invocation, function->at[0]));
}

DECODER(gpu_event_awaited)
{
    captures_await(&vendor_of(function)->captures, invocation->call,
                   argument(invocation, function->at[0]));
}
