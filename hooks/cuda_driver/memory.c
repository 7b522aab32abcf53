/* Memory from pools, mappings and other processes, which may lie on either side. */
#include "hooks/allocations.h"
#include "hooks/cuda_driver/decoders.h"

static struct handle_map pools;    /* {whether it is the host's} */
static struct handle_map physical; /* {the same, bytes} */

static bool is_on_host(const char *holder, size_t offset)
{
    return holder && cuda_location_is_host(((const struct cuda_location *)(holder + offset))->type);
}

DECODER(cuda_driver_pool_created)
{
    bool on_host = is_on_host(argument_pointer(invocation, function->at[0]), function->at[1]);
    handle_map_create(&pools, argument_written(invocation, 1), (struct handle_value){on_host, 0});
}

DECODER(cuda_driver_pool_allocated)
{
    allocations_add(argument_written(invocation, 1), argument(invocation, function->bytes),
                    !handle_map_first(&pools, argument(invocation, 3)));
}

DECODER(cuda_driver_physical_created)
{
    bool on_host = is_on_host(argument_pointer(invocation, 3), CUDA_LOCATION_IN_PROPERTIES);
    handle_map_create(&physical, argument_written(invocation, 1),
                      (struct handle_value){on_host, argument(invocation, function->bytes)});
}

DECODER(cuda_driver_physical_retained)
{
    handle_map_retain(&physical, argument_written(invocation, 1));
}

DECODER(cuda_driver_physical_release)
{
    struct handle_value released;
    if (handle_map_release(&physical, argument(invocation, 1), &released))
        call_set(invocation->call, FIELD_BYTES, released.second);
}

DECODER(cuda_driver_mapped)
{
    allocations_add(argument(invocation, 1), argument(invocation, function->bytes),
                    !handle_map_first(&physical, argument(invocation, 4)));
}

/* One call may undo several mappings that lie side by side. */
DECODER(cuda_driver_unmap)
{
    uint64_t size = argument(invocation, function->bytes);
    for (uint64_t done = 0, step = 1; step && done < size; done += step)
        step = allocations_remove(argument(invocation, 1) + done);
}

DECODER(cuda_driver_host_registered)
{
    allocations_add(argument(invocation, 1), argument(invocation, function->bytes), false);
}

/* Inside a range that we know, a new one would take its place. */
static void add_if_new(uint64_t address, uint64_t size)
{
    if (address && allocations_size(address) < size)
        allocations_add(address, size, true);
}

static void ask_for_range(const struct invocation *invocation, uint64_t address)
{
    uint64_t base = 0;
    uint64_t size = 0;
    if (address &&
        cuda_driver_ask(invocation, "cuMemGetAddressRange_v2", &base, (uintptr_t)&size, address))
        add_if_new(base, size);
}

DECODER(cuda_driver_range_told)
{
    uint64_t address = argument_written(invocation, 1);
    if (argument(invocation, 2))
        add_if_new(address, argument_written(invocation, 2));
    else if (!allocations_size(address))
        ask_for_range(invocation, address);
}

DECODER(cuda_driver_range_imported)
{
    ask_for_range(invocation, argument_written(invocation, 1));
}
