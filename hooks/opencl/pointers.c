/* OpenCL memory that is a plain pointer: shared virtual memory, and Intel's unified memory. */
#include "hooks/allocations.h"
#include "hooks/opencl/decoders.h"
#include "hooks/opencl/query.h"

static struct handle_map on_devices; /* {opencl_gained()} */

static uint64_t free_pointer(struct call *call, uint64_t pointer)
{
    struct handle_value gained;
    if (handle_map_release(&on_devices, pointer, &gained))
        opencl_lost(call, gained.first);
    return allocations_remove(pointer);
}

DECODER(opencl_device_pointer_created)
{
    handle_map_create(&on_devices, invocation->result[0],
                      (struct handle_value){opencl_gained(invocation->call), 0});
    allocations_add(invocation->result[0], argument(invocation, function->bytes), true);
}

DECODER(opencl_host_pointer_created)
{
    allocations_add(invocation->result[0], argument(invocation, function->bytes), false);
}

DECODER(opencl_pointer_free)
{
    uint64_t bytes = free_pointer(invocation->call, argument(invocation, function->at[0]));
    if (bytes)
        call_set(invocation->call, FIELD_BYTES, bytes);
}

DECODER(opencl_pointers_free)
{
    /* With a callback, the program does the freeing itself, and may not free at all. */
    const uint64_t *pointers = argument_pointer(invocation, 3);
    if (!pointers || argument(invocation, 4))
        return;
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < (uint32_t)argument(invocation, 2); i++)
        bytes += free_pointer(invocation->call, pointers[i]);
    if (bytes)
        call_set(invocation->call, FIELD_BYTES, bytes);
}

DECODER(opencl_pointers_migrate)
{
    const uint64_t *pointers = argument_pointer(invocation, 3);
    const uint64_t *sizes = argument_pointer(invocation, 4);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < (uint32_t)argument(invocation, 2); i++)
        bytes += sizes && sizes[i] ? sizes[i] : allocations_size(pointers[i]);
    if (bytes)
        call_set(invocation->call, FIELD_BYTES, bytes);
    opencl_migration_direction(invocation->call, argument(invocation, 5));
}

DECODER(opencl_pointer_copy)
{
    call_set(invocation->call, FIELD_DIRECTION,
             allocations_direction(argument(invocation, 3), argument(invocation, 4)));
}
