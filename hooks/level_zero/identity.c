/* Asks Level Zero which hardware a device is. */
#include "hooks/level_zero/decoders.h"
#include "hooks/level_zero/properties.h"

enum { TYPE_PCI_PROPERTIES = 0x10008, DEVICE_CPU = 2 };

/* ze_pci_ext_properties_t */
struct pci_properties {
    uint32_t type;
    void *next;
    uint32_t domain, bus, slot, function;
    uint64_t speed[2];
};

static bool ask(const struct invocation *invocation, const char *query, uint64_t device,
                void *answer)
{
    return gpu_ask(invocation, query, (void *)device, (uintptr_t)answer, 0);
}

void level_zero_identify(const struct invocation *invocation, uint64_t ordinal, uint64_t device)
{
    static _Atomic uint64_t described[4];
    if (!gpu_set_add(described, ordinal))
        return;
    struct level_zero_properties properties = {.type = TYPE_DEVICE_PROPERTIES};
    struct pci_properties pci = {.type = TYPE_PCI_PROPERTIES};
    bool has_bus = ask(invocation, "zeDevicePciGetPropertiesExt", device, &pci);
    bool is_told = ask(invocation, "zeDeviceGetProperties", device, &properties);
    hook_describe_device(&level_zero_runtime,
                         &(struct device_facts){ordinal, properties.device_type == DEVICE_CPU,
                                                has_bus, pci.domain, pci.bus, pci.slot,
                                                pci.function, is_told ? properties.uuid : NULL,
                                                .name = is_told ? properties.name : NULL});
}
