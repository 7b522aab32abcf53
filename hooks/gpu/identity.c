/* Asks CUDA and HIP, whose queries have the same arguments, which hardware a device is. */
#include <stdlib.h>

#include "hooks/gpu/gpu.h"
#include "hooks/pci.h"

enum { QUERY_BUS, QUERY_UUID, QUERY_NAME, QUERY_OLD_UUID, QUERY_COUNT };

/* The first form of cuDeviceGetUuid names the whole GPU, also for a MIG instance. */
static const char *const queries[VENDOR_COUNT][QUERY_COUNT] = {
    [VENDOR_NVIDIA] = {"cuDeviceGetPCIBusId", "cuDeviceGetUuid_v2", "cuDeviceGetName",
                       "cuDeviceGetUuid"},
    [VENDOR_AMD] = {"hipDeviceGetPCIBusId", "hipDeviceGetUuid", "hipDeviceGetName"},
};

bool gpu_ask(const struct invocation *invocation, const char *query, void *answer, uint64_t second,
             uint64_t third)
{
    uintptr_t real = query ? invocation->linker->sibling(invocation->real, query) : 0;
    return real && ((int (*)(void *, uint64_t, uint64_t))real)(answer, second, third) == 0;
}

/* Ascend takes the ids up to the first other character, and only in ascending order. */
static bool read_logical_id(uint64_t device, uint32_t *id)
{
    const char *at = getenv("ASCEND_RT_VISIBLE_DEVICES");
    *id = (uint32_t)device;
    for (int64_t position = 0, last = -1; at; position++, at++) {
        const char *start = at;
        uint32_t value = 0;
        for (; *at >= '0' && *at <= '9'; at++)
            value = value * 10 + (uint32_t)(*at - '0');
        if (at == start || value <= last)
            return at == start && (uint64_t)position > device;
        last = value;
        if ((uint64_t)position == device)
            *id = value;
        if (*at != ',')
            return (uint64_t)position >= device;
    }
    return true;
}

/*
 * HIP before 7 overwrites the last error with every call. The host's call has just left "success"
 * there, and so do these queries, which cannot fail for a device that is in use.
 */
void gpu_identify(const struct invocation *invocation, const struct function *function,
                  uint64_t device)
{
    if (function->runtime->is_timed_below || !gpu_set_add(vendor_of(function)->described, device))
        return;
    const char *const *query = queries[function->runtime->vendor];
    struct device_facts facts = {.ordinal = device};
    char bus[32] = "";
    char name[256] = "";
    uint64_t uuid[2] = {0};
    facts.has_bus = gpu_ask(invocation, query[QUERY_BUS], bus, sizeof(bus) - 1, device) &&
                    pci_read_address(bus, &facts);
    if ((gpu_ask(invocation, query[QUERY_UUID], uuid, device, 0) ||
         gpu_ask(invocation, query[QUERY_OLD_UUID], uuid, device, 0)) &&
        uuid[0] | uuid[1])
        facts.uuid = (const uint8_t *)uuid;
    if (gpu_ask(invocation, query[QUERY_NAME], name, sizeof(name) - 1, device))
        facts.name = name;
    if (function->runtime->vendor == VENDOR_HUAWEI)
        facts.has_logical_id = read_logical_id(device, &facts.logical_id);
    hook_describe_device(function->runtime, &facts);
}
