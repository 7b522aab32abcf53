/* Where the driver's contexts differ from those that hooks/gpu/ follows. */
#include "hooks/cuda_driver/decoders.h"
#include "hooks/decode.h"

/* By device: the references to its primary context that we have seen taken. */
static _Atomic uint32_t references[UINT8_MAX + 1];

static uint64_t device_of(const struct function *function, uint64_t context)
{
    struct handle_value known;
    return handle_map_get(&vendor_of(function)->contexts, context, &known) ? known.first
                                                                           : NO_DEVICE;
}

static void set_device(struct invocation *invocation, uint64_t device)
{
    if (device != NO_DEVICE)
        call_set(invocation->call, FIELD_DEVICE, device);
}

/* NVIDIA's libraries can also get a context through the driver's private tables. */
static void learn_current(const struct invocation *invocation, const struct function *function)
{
    uint64_t context = argument(invocation, 1);
    uint32_t device = 0;
    if (device_of(function, context) != NO_DEVICE ||
        !gpu_ask(invocation, "cuCtxGetDevice", &device, 0, 0))
        return;
    handle_map_create(&vendor_of(function)->contexts, context, (struct handle_value){device, 0});
    atomic_fetch_add_explicit(&hook_contexts, 1, memory_order_relaxed);
    gpu_identify(invocation, function, device);
}

DECODER(cuda_driver_context_set)
{
    if (!argument(invocation, 1)) {
        gpu_context_popped(invocation, function);
        return;
    }
    learn_current(invocation, function);
    gpu_context_set(invocation, function);
}

DECODER(cuda_driver_context_pushed)
{
    learn_current(invocation, function);
    gpu_context_pushed(invocation, function);
}

/* The driver pops a context that was current. We follow devices only, so we ask whether it did. */
DECODER(cuda_driver_context_destroyed)
{
    uint64_t current = 0;
    struct handle_value ended;
    if (handle_map_get(&vendor_of(function)->contexts, argument(invocation, 1), &ended) &&
        ended.second)
        owned_lose_context(invocation->call, function, ended.first, ended.second);
    set_device(invocation, device_of(function, argument(invocation, 1)));
    if (gpu_ask(invocation, "cuCtxGetCurrent", &current, 0, 0) &&
        device_of(function, current) != gpu_device(function->runtime))
        gpu_context_popped(invocation, function);
    cuda_driver_forget_functions(invocation, function);
}

DECODER(cuda_driver_context_used)
{
    set_device(invocation, device_of(function, argument(invocation, 1)));
}

DECODER(cuda_driver_device_told)
{
    bool is_about_current = !argument(invocation, 2);
    if (is_about_current)
        gpu_device_told(invocation, function);
}

uint32_t cuda_driver_references(uint64_t device)
{
    return atomic_load(&references[(uint8_t)device]);
}

DECODER(cuda_driver_primary_retained)
{
    atomic_fetch_add(&references[(uint8_t)argument(invocation, 2)], 1);
    gpu_context_retained(invocation, function);
}

DECODER(cuda_driver_primary_released)
{
    uint32_t device = (uint32_t)argument(invocation, 1);
    set_device(invocation, device);
    if (cuda_driver_references(device) && atomic_fetch_sub(&references[(uint8_t)device], 1) == 1)
        cuda_driver_primary_reset(invocation, function);
}

DECODER(cuda_driver_primary_reset)
{
    set_device(invocation, (uint32_t)argument(invocation, 1));
    owned_lose_context(invocation->call, function, (uint32_t)argument(invocation, 1), 0);
    cuda_driver_forget_functions(invocation, function);
}

/* Another handle for a context that has been counted. */
DECODER(cuda_driver_green_converted)
{
    handle_map_create(&vendor_of(function)->contexts, argument_written(invocation, 1),
                      (struct handle_value){device_of(function, argument(invocation, 2)), 0});
}

DECODER(cuda_driver_green_stream_created)
{
    uint64_t stream = hook_new_stream(device_of(function, argument(invocation, 2)));
    handle_map_create(&vendor_of(function)->streams, argument_written(invocation, 1),
                      (struct handle_value){stream, 0});
    decode_set_stream(invocation->call, stream);
}
