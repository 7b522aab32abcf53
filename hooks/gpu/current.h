/* Each thread's current device, which launches read and devices.c keeps. */
#pragma once

#include "hooks/hook.h"

enum { VENDOR_NVIDIA, VENDOR_AMD, VENDOR_HUAWEI, VENDOR_COUNT };

/* Pushes beyond this many are counted, but what lies under them is no longer known. */
#define STACK_DEPTH 6

struct choice {
    uint8_t device;   /* plus one */
    uint16_t context; /* the number of a created one; 0 for the device's primary one */
};

struct current {
    struct choice now;
    uint8_t depth;
    struct choice pushed[STACK_DEPTH];
};

extern HIDDEN THREAD_LOCAL struct current gpu_currents[VENDOR_COUNT];

/* The thread's device, or NO_DEVICE. */
ALWAYS_INLINE uint64_t gpu_device(const struct runtime *runtime)
{
    uint64_t device = gpu_currents[runtime->vendor].now.device;
    return device ? device - 1 : runtime->starts_on_device_0 ? 0 : NO_DEVICE;
}
