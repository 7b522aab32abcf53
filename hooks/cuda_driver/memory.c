/* Memory from pools, mappings and other processes, which may lie on either side. */
#include "hooks/allocations.h"
#include "hooks/cuda_driver/decoders.h"

static struct handle_map pools;    /* {whether it is the host's, or else its device} */
static struct handle_map physical; /* {whether it is the host's, bytes} */

static struct handle_value place_in(const char *holder, size_t offset)
{
    if (!holder)
        return (struct handle_value){false, NO_DEVICE};
    const struct cuda_location *location = (const void *)(holder + offset);
    bool on_host = cuda_location_is_host(location->type);
    return (struct handle_value){on_host, on_host ? NO_DEVICE : (uint32_t)location->id};
}

DECODER(cuda_driver_pool_created)
{
    handle_map_create(&pools, argument_written(invocation, 1),
                      place_in(argument_pointer(invocation, function->at[0]), function->at[1]));
}

DECODER(cuda_driver_pool_allocated)
{
    uint64_t address = argument_written(invocation, 1);
    struct handle_value pool;
    if (!handle_map_get(&pools, argument(invocation, 3), &pool))
        pool = (struct handle_value){false, call_get(invocation->call, FIELD_DEVICE, NO_DEVICE)};
    allocations_add(address, argument(invocation, function->bytes), !pool.first);
    owned_gain_on(invocation->call, function, address, pool.second, CONTEXT_NONE);
}

DECODER(cuda_driver_physical_created)
{
    struct handle_value place =
        place_in(argument_pointer(invocation, 3), CUDA_LOCATION_IN_PROPERTIES);
    uint64_t handle = argument_written(invocation, 1);
    handle_map_create(&physical, handle,
                      (struct handle_value){place.first, argument(invocation, function->bytes)});
    owned_gain_on(invocation->call, function, handle, place.second, CONTEXT_NONE);
}

DECODER(cuda_driver_physical_retained)
{
    handle_map_retain(&physical, argument_written(invocation, 1));
    gpu_physical_retained(invocation, function);
}

DECODER(cuda_driver_physical_release)
{
    struct handle_value released;
    if (handle_map_release(&physical, argument(invocation, 1), &released))
        call_set(invocation->call, FIELD_BYTES, released.second);
    owned_lose(invocation->call, function, argument(invocation, 1));
}

DECODER(cuda_driver_mapped)
{
    allocations_add(argument(invocation, 1), argument(invocation, function->bytes),
                    !handle_map_first(&physical, argument(invocation, 4)));
    owned_map(argument(invocation, 1), argument(invocation, 4));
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
    if (address && gpu_ask(invocation, "cuMemGetAddressRange_v2", &base, (uintptr_t)&size, address))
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
