/* Follows device memory from the call that gains it to the one that loses it. */
#include "hooks/gpu/owned.h"

#include "hooks/allocations.h"
#include "hooks/gpu/gpu.h"

static struct handle_map owned;    /* {bytes, owner_of()} */
static struct handle_map mappings; /* an address: {the physical memory behind it} */

/* Level Zero and CM name no vendor, so the runtime itself tells whose device it is. */
static uint64_t owner_of(const struct function *function, uint64_t device, uint64_t context)
{
    return (uint64_t)(uint32_t)(uintptr_t)function->runtime << 32 | context << 12 | device;
}

#define DEVICE_MASK 0xfff

void owned_gain_on(struct call *call, const struct function *function, uint64_t key,
                   uint64_t device, uint64_t context)
{
    uint64_t bytes = call_get(call, FIELD_BYTES, 0);
    if (function->runtime->is_timed_below || !bytes || !key || device > DEVICE_MASK ||
        call_is(call, FLAG_DEFERRED))
        return;
    /* A library that only hands the call on gains nothing more. */
    if (call_has(call, FIELD_NESTED) && handle_map_first(&owned, key) == bytes)
        return;
    handle_map_create(&owned, key,
                      (struct handle_value){bytes, owner_of(function, device, context)});
    call_set(call, FIELD_DEVICE, device);
    call_flag(call, FLAG_ALLOCATES);
}

void owned_gain(struct call *call, const struct function *function, uint64_t key)
{
    uint8_t vendor = function->runtime->vendor;
    /* CUDA's pools outlive contexts. */
    bool is_pooled = vendor == VENDOR_NVIDIA && call_has(call, FIELD_STREAM);
    owned_gain_on(call, function, key, call_get(call, FIELD_DEVICE, NO_DEVICE),
                  is_pooled                 ? CONTEXT_NONE
                  : vendor == VENDOR_NVIDIA ? gpu_currents[vendor].now.context
                                            : 0);
}

static void add_loss(struct call *call, uint64_t bytes, uint64_t device)
{
    uint64_t so_far = call_is(call, FLAG_FREES) ? call_get(call, FIELD_BYTES, 0) : 0;
    call_set(call, FIELD_BYTES, so_far + bytes);
    call_set(call, FIELD_DEVICE, device);
    call_flag(call, FLAG_FREES);
}

void owned_lose(struct call *call, const struct function *function, uint64_t key)
{
    struct handle_value memory;
    if (!function->runtime->is_timed_below && !call_is(call, FLAG_DEFERRED) &&
        handle_map_release(&owned, key, &memory))
        add_loss(call, memory.first, memory.second & DEVICE_MASK);
}

struct estate {
    uint64_t owner;
    uint64_t bytes;
};

static bool add_if_part(struct handle_value memory, uint64_t context)
{
    struct estate *estate = (struct estate *)context;
    estate->bytes += memory.second == estate->owner ? memory.first : 0;
    return memory.second == estate->owner;
}

void owned_lose_context(struct call *call, const struct function *function, uint64_t device,
                        uint64_t context)
{
    if (device > DEVICE_MASK)
        return;
    struct estate estate = {owner_of(function, device, context), 0};
    handle_map_forget_if(&owned, add_if_part, (uintptr_t)&estate);
    if (estate.bytes)
        add_loss(call, estate.bytes, device);
}

DECODER(gpu_physical_retained)
{
    handle_map_retain(&owned, argument_written(invocation, 1));
}

DECODER(gpu_physical_release)
{
    owned_lose(invocation->call, function, argument(invocation, function->at[0]));
}

void owned_map(uint64_t address, uint64_t physical)
{
    if (handle_map_retain(&owned, physical))
        handle_map_create(&mappings, address, (struct handle_value){physical, 0});
}

/* One call may undo several mappings that lie side by side. */
DECODER(gpu_unmap)
{
    uint64_t address = argument(invocation, function->at[0]);
    uint64_t size = function->at[1] ? argument(invocation, function->at[1]) : 1;
    uint64_t done = 0;
    for (uint64_t step = 1; step && done < size; done += step) {
        struct handle_value mapping;
        if (handle_map_release(&mappings, address + done, &mapping))
            owned_lose(invocation->call, function, mapping.first);
        step = allocations_remove(address + done);
    }
    if (done && !call_has(invocation->call, FIELD_BYTES))
        call_set(invocation->call, FIELD_BYTES, done);
}
