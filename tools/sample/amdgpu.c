/* AMD's GPUs: the hwmon files of the kernel's Documentation/gpu/amdgpu/thermal.rst. */
#include <stdlib.h>

#include "tools/sample/sysfs.h"

static bool add(struct gauge *gauge, const char *folder, const char *name,
                enum sample_metric metric, double divisor)
{
    return sysfs_add(gauge, (struct sensor){metric, NOT_KNOWN, .divisor = divisor},
                     sysfs_find("%s/hwmon/hwmon*/%s", folder, name));
}

static bool amdgpu_open(struct gauge *gauge)
{
    char *folder = sysfs_device(gauge, "amdgpu");
    if (!folder)
        return false;
    add(gauge, folder, "freq1_input", METRIC_FREQUENCY, 1e6);
    if (!add(gauge, folder, "power1_input", METRIC_POWER, 1e6))
        add(gauge, folder, "power1_average", METRIC_POWER, 1e6);
    /* The hottest spot is the one that throttles. Older chips measure only their edge. */
    if (!add(gauge, folder, "temp2_input", METRIC_TEMPERATURE, 1e3))
        add(gauge, folder, "temp1_input", METRIC_TEMPERATURE, 1e3);
    free(folder);
    return sysfs_opened(gauge);
}

const struct gauge_source source_amdgpu = {amdgpu_open, sysfs_read, sysfs_close};
