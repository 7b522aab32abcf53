/* NVIDIA's GPUs, through the management library that comes with the driver. */
#include <stdio.h>
#include <stdlib.h>

#include "tools/sample/library.h"
#include "tools/sample/sysfs.h"

enum { NVML_CLOCK_SM = 1, NVML_TEMPERATURE_GPU = 0 };

/* Each returns 0 for success. */
static struct {
    int (*init)(void);
    int (*shutdown)(void);
    int (*count)(unsigned *count);
    int (*by_index)(unsigned index, void **handle);
    int (*by_bus)(const char *bus, void **handle);
    int (*by_uuid)(const char *uuid, void **handle);
    int (*clock)(void *handle, int clock, unsigned *mhz);
    int (*power)(void *handle, unsigned *milliwatts);
    int (*temperature)(void *handle, int sensor, unsigned *celsius);
} nvml;

static const char *const names[] = {"nvmlInit_v2",
                                    "nvmlShutdown",
                                    "nvmlDeviceGetCount_v2",
                                    "nvmlDeviceGetHandleByIndex_v2",
                                    "nvmlDeviceGetHandleByPciBusId_v2",
                                    "nvmlDeviceGetHandleByUUID",
                                    "nvmlDeviceGetClockInfo",
                                    "nvmlDeviceGetPowerUsage",
                                    "nvmlDeviceGetTemperature",
                                    NULL};

/* Under WSL and in some sandboxes, sysfs knows nothing of the GPU. */
static bool is_nvidia(const struct gauge *gauge)
{
    const struct device *device = &gauge->device;
    char *folder = sysfs_device(gauge, "nvidia");
    bool has_driver = folder;
    free(folder);
    return has_driver || strcmp(device->api, "cuda") == 0 ||
           ((device->bus[0] || device->uuid[0]) && strstr(device->name, "NVIDIA"));
}

/* The bus goes first: a MIG instance has a UUID of its own, and its GPU's bus and clock. */
static bool find(const struct device *device, void **handle)
{
    if (device->bus[0] && nvml.by_bus(device->bus, handle) == 0)
        return true;
    const char *digits = device->uuid;
    char uuid[48];
    if (strlen(digits) == 32) {
        (void)snprintf(uuid, sizeof(uuid), "GPU-%.8s-%.4s-%.4s-%.4s-%.12s", digits, digits + 8,
                       digits + 12, digits + 16, digits + 20);
        return nvml.by_uuid(uuid, handle) == 0;
    }
    unsigned count = 0;
    return !device->bus[0] && nvml.count(&count) == 0 && count == 1 &&
           nvml.by_index(0, handle) == 0;
}

static bool nvml_open(struct gauge *gauge)
{
    if (!is_nvidia(gauge) || !library_load("libnvidia-ml.so.1", names, &nvml) || nvml.init() != 0)
        return false;
    if (find(&gauge->device, &gauge->handle))
        return true;
    nvml.shutdown();
    return false;
}

static void nvml_read(struct gauge *gauge)
{
    unsigned value = 0;
    if (nvml.clock(gauge->handle, NVML_CLOCK_SM, &value) == 0)
        gauge_report(gauge, METRIC_FREQUENCY, NOT_KNOWN, value);
    if (nvml.power(gauge->handle, &value) == 0)
        gauge_report(gauge, METRIC_POWER, NOT_KNOWN, value / 1e3);
    if (nvml.temperature(gauge->handle, NVML_TEMPERATURE_GPU, &value) == 0)
        gauge_report(gauge, METRIC_TEMPERATURE, NOT_KNOWN, value);
}

/* NVML counts its users. While it has any, the GPU can neither sleep nor be reset. */
static void nvml_close(struct gauge *gauge)
{
    nvml.shutdown();
}

const struct gauge_source source_nvml = {nvml_open, nvml_read, nvml_close};
