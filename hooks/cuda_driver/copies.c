/* Copies that are described by structures, and the old 32-bit sizes. */
#include "hooks/allocations.h"
#include "hooks/cuda_driver/decoders.h"

static bool is_valid(const struct cuda_copy_end *end)
{
    return end->type >= CUDA_MEMORY_HOST && end->type <= CUDA_MEMORY_UNIFIED;
}

static uint64_t address_of(const struct cuda_copy_end *end)
{
    return end->type == CUDA_MEMORY_UNIFIED ? end->device
           : end->type == CUDA_MEMORY_HOST  ? 0
                                            : ON_DEVICE;
}

static uint64_t host_address_of(const struct cuda_copy_end *end)
{
    return end->type == CUDA_MEMORY_HOST ? end->host : address_of(end);
}

static void describe(struct call *call, const struct function *function,
                     const struct cuda_copy_end *destination, const struct cuda_copy_end *source,
                     uint64_t bytes)
{
    call_set(call, FIELD_BYTES, bytes);
    if (is_valid(destination) && is_valid(source))
        gpu_describe_copy(
            call, function, allocations_direction(address_of(destination), address_of(source)),
            destination->type != CUDA_MEMORY_UNIFIED && source->type != CUDA_MEMORY_UNIFIED,
            host_address_of(destination), host_address_of(source));
}

DECODER(cuda_driver_copy_2d)
{
    const struct cuda_copy_2d *copy = argument_pointer(invocation, 1);
    if (copy)
        describe(invocation->call, function, &copy->destination.memory, &copy->source.memory,
                 copy->width * copy->height);
}

void cuda_driver_describe_copy_3d(struct call *call, const struct function *function,
                                  const struct cuda_copy_3d *copy)
{
    if (copy)
        describe(call, function, &copy->destination.memory, &copy->source.memory,
                 copy->width * copy->height * copy->depth);
}

DECODER(cuda_driver_copy_3d)
{
    cuda_driver_describe_copy_3d(invocation->call, function, argument_pointer(invocation, 1));
}

DECODER(cuda_driver_size_32)
{
    const uint8_t *at = function->at;
    uint64_t count = (uint32_t)argument(invocation, at[0]);
    call_set(invocation->call, FIELD_BYTES,
             count * at[1] * (at[2] ? (uint32_t)argument(invocation, at[2]) : 1));
}
