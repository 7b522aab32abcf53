/* The devices that a trace has described. */
#pragma once

#include "dump/read/trace.h"

#define DEVICE_API_SIZE 32

/* A text that the runtime did not give is empty. */
struct device {
    char api[DEVICE_API_SIZE]; /* as from device_api() */
    uint64_t ordinal;
    bool is_cpu;
    char bus[24];  /* as sysfs has it: 0000:3b:00.0 */
    char uuid[40]; /* 32 lowercase hexadecimal digits */
    char name[128];
    uint64_t logical_id; /* Ascend's number before ASCEND_RT_VISIBLE_DEVICES, or NOT_KNOWN */
};

/* A runtime and its driver number their devices alike: "cuda_driver" gives "cuda". */
void device_api(char to[DEVICE_API_SIZE], const char *api);

/* Reads the text of a NAME_DEVICE. False if it is damaged. */
bool device_parse(struct device *device, const char *text);

/* Takes the next device; `position` starts at 0. A device may come more than once. */
bool trace_next_device(const struct trace *trace, size_t *position, struct device *device);

/* For a device that the trace has not described, only `api` and `ordinal` are set. */
struct device trace_device(const struct trace *trace, const char *api, uint64_t ordinal);
