/* Allocations, copies and fills of memory that is a plain pointer. */
#include "hooks/allocations.h"
#include "hooks/gpu/gpu.h"

#define KIND_HIP_WITHOUT_COMPUTE_UNITS 1024

static struct handle_map registered; /* the address of host memory: {1} */

DECODER(gpu_device_allocated)
{
    uint64_t address = argument_written(invocation, function->at[0]);
    allocations_add(address, argument(invocation, function->bytes), true);
    owned_gain(invocation->call, function, address);
    gpu_device_used(invocation, function);
}

DECODER(gpu_host_allocated)
{
    allocations_add(argument_written(invocation, function->at[0]),
                    argument(invocation, function->bytes), false);
    gpu_device_used(invocation, function);
}

DECODER(gpu_pitch_allocated)
{
    uint64_t bytes =
        argument_written(invocation, function->at[1]) * argument(invocation, function->at[2]);
    call_set(invocation->call, FIELD_BYTES, bytes);
    allocations_add(argument_written(invocation, function->at[0]), bytes, true);
    owned_gain(invocation->call, function, argument_written(invocation, function->at[0]));
    gpu_device_used(invocation, function);
}

DECODER(gpu_range_mapped)
{
    allocations_add(argument(invocation, function->at[0]), argument(invocation, function->bytes),
                    true);
    owned_map(argument(invocation, function->at[0]), argument(invocation, function->at[1]));
}

/* Where the size is not told, only the first byte is known to be on the device. */
DECODER(gpu_variable_found)
{
    uint64_t address = argument_written(invocation, function->at[0]);
    uint64_t size = function->at[1] ? argument_written(invocation, function->at[1]) : 0;
    if (address && !allocations_size(address))
        allocations_add(address, size ? size : 1, true);
}

DECODER(gpu_free)
{
    uint64_t bytes = allocations_remove(argument(invocation, function->at[0]));
    if (bytes && !function->bytes)
        call_set(invocation->call, FIELD_BYTES, bytes);
    owned_lose(invocation->call, function, argument(invocation, function->at[0]));
}

DECODER(gpu_host_registered)
{
    handle_map_create(&registered, argument(invocation, 1), (struct handle_value){1, 0});
    allocations_add(argument(invocation, 1), argument(invocation, function->bytes), false);
}

/* On memory that a runtime allocated the call fails, and that memory stays pinned. */
DECODER(gpu_host_unregister)
{
    struct handle_value ignored;
    if (handle_map_release(&registered, argument(invocation, function->at[0]), &ignored))
        gpu_free(invocation, function);
}

DECODER(gpu_range_imported)
{
    allocations_note_unmeasured();
}

enum direction gpu_direction(const struct runtime *runtime, uint32_t kind, uint64_t destination,
                             uint64_t source)
{
    /* All three vendors start alike; Ascend adds three. */
    static const uint8_t directions[] = {DIRECTION_H2H, DIRECTION_H2D,  DIRECTION_D2H,
                                         DIRECTION_D2D, DIRECTION_NONE, DIRECTION_H2D,
                                         DIRECTION_D2D, DIRECTION_D2D};
    if (kind == KIND_HIP_WITHOUT_COMPUTE_UNITS && runtime->vendor == VENDOR_AMD)
        return DIRECTION_D2D;
    size_t known = runtime->vendor == VENDOR_HUAWEI ? COUNT_OF(directions) : KIND_DEFAULT;
    return kind < known && kind != KIND_DEFAULT ? directions[kind]
                                                : allocations_direction(destination, source);
}

DECODER(gpu_copy)
{
    const uint8_t *at = function->at;
    if (at[3])
        call_set(invocation->call, FIELD_BYTES,
                 argument(invocation, at[3]) * argument(invocation, at[4]));
    uint64_t destination = at[0] ? argument(invocation, at[0]) : ON_DEVICE;
    uint64_t source = at[1] ? argument(invocation, at[1]) : ON_DEVICE;
    uint32_t kind = at[2] ? (uint32_t)argument(invocation, at[2]) : KIND_DEFAULT;
    enum direction direction = function->direction
                                   ? function->direction
                                   : gpu_direction(function->runtime, kind, destination, source);
    gpu_describe_copy(invocation->call, function, direction,
                      function->direction || kind != KIND_DEFAULT, destination, source);
}

DECODER(gpu_fill)
{
    const uint8_t *at = function->at;
    call_set(invocation->call, FIELD_BYTES,
             argument(invocation, at[0]) * at[1] * (at[2] ? argument(invocation, at[2]) : 1));
}
