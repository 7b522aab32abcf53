/* Tells the trace which piece of hardware a runtime's device is, so that samples can be matched. */
#pragma once

#include "hooks/hook.h"

#define UUID_SIZE 16

/* What the runtime does not give is left zero or null. */
struct device_facts {
    uint64_t ordinal;
    bool is_cpu;
    bool has_bus;
    uint32_t domain, bus, slot, function; /* of PCI */
    const uint8_t *uuid;                  /* UUID_SIZE bytes */
    const char *name;
    bool has_logical_id;
    uint32_t logical_id; /* Ascend's number before ASCEND_RT_VISIBLE_DEVICES */
};

void hook_describe_device(const struct runtime *runtime, const struct device_facts *facts);
