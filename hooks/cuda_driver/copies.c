/* Copies that are described by structures or lists, prefetches, and the old 32-bit sizes. */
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

static void describe(struct call *call, const struct cuda_copy_end *destination,
                     const struct cuda_copy_end *source, uint64_t bytes)
{
    call_set(call, FIELD_BYTES, bytes);
    if (is_valid(destination) && is_valid(source))
        call_set(call, FIELD_DIRECTION,
                 allocations_direction(address_of(destination), address_of(source)));
}

DECODER(cuda_driver_copy_2d)
{
    const struct cuda_copy_2d *copy = argument_pointer(invocation, 1);
    if (copy)
        describe(invocation->call, &copy->destination.memory, &copy->source.memory,
                 copy->width * copy->height);
}

DECODER(cuda_driver_copy_3d)
{
    const struct cuda_copy_3d *copy = argument_pointer(invocation, 1);
    if (copy)
        describe(invocation->call, &copy->destination.memory, &copy->source.memory,
                 copy->width * copy->height * copy->depth);
}

static uint64_t operand_address(const struct cuda_operand *operand)
{
    return operand->type == CUDA_OPERAND_ARRAY ? ON_DEVICE : operand->handle;
}

DECODER(cuda_driver_copied_3d_batch)
{
    const struct cuda_batch_copy *copies = argument_pointer(invocation, 2);
    if (!copies)
        return;
    struct sum sum = {0};
    for (const struct cuda_batch_copy *copy = copies; copy < copies + argument(invocation, 1);
         copy++) {
        const struct cuda_operand *sized =
            copy->source.type == CUDA_OPERAND_ARRAY ? &copy->source : &copy->destination;
        uint64_t element =
            sized->type == CUDA_OPERAND_ARRAY ? cuda_driver_element_size(sized->handle) : 1;
        sum.lacks_bytes |= !element;
        sum_add(&sum,
                allocations_direction(operand_address(&copy->destination),
                                      operand_address(&copy->source)),
                element * copy->extent[0] * copy->extent[1] * copy->extent[2]);
    }
    sum_describe(invocation->call, sum);
}

DECODER(cuda_driver_prefetch)
{
    bool to_host = (int32_t)argument(invocation, 3) == CUDA_DEVICE_CPU;
    call_set(invocation->call, FIELD_DIRECTION, to_host ? DIRECTION_D2H : DIRECTION_H2D);
}

DECODER(cuda_driver_prefetch_to)
{
    bool to_host = cuda_location_is_host((uint32_t)argument(invocation, 3));
    call_set(invocation->call, FIELD_DIRECTION, to_host ? DIRECTION_D2H : DIRECTION_H2D);
}

DECODER(cuda_driver_size_32)
{
    const uint8_t *at = function->at;
    uint64_t count = (uint32_t)argument(invocation, at[0]);
    call_set(invocation->call, FIELD_BYTES,
             count * at[1] * (at[2] ? (uint32_t)argument(invocation, at[2]) : 1));
}
