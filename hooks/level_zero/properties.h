/* What zeDeviceGetProperties fills in. */
#pragma once

#include "hooks/describe.h"

enum { TYPE_DEVICE_PROPERTIES = 3, TYPE_DEVICE_PROPERTIES_1_2 = 0x20006 };

/* ze_device_properties_t */
struct level_zero_properties {
    uint32_t type;
    void *next;
    uint32_t device_type;
    uint32_t others[15];
    uint64_t timer_resolution;
    uint32_t timestamp_bits;
    uint32_t kernel_timestamp_bits;
    uint8_t uuid[UUID_SIZE];
    char name[256];
};
