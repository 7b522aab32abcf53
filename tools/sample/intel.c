/* Intel's GPUs, under the i915 or the xe driver. */
#include <glob.h>
#include <libgen.h>
#include <stdlib.h>

#include "tools/sample/sysfs.h"

#define DIE_LIMIT 8

static struct sensor clock_of(uint64_t die)
{
    return (struct sensor){METRIC_FREQUENCY, die, .divisor = 1};
}

static const struct sensor energy = {METRIC_POWER, NOT_KNOWN, .divisor = 1e6, .is_energy = true};
static const struct sensor temperature = {METRIC_TEMPERATURE, NOT_KNOWN, .divisor = 1e3};

static void add_i915(struct gauge *gauge, const char *folder)
{
    for (uint64_t gt = 0; gt < DIE_LIMIT; gt++)
        sysfs_add(gauge, clock_of(gt),
                  sysfs_find("%s/drm/card*/gt/gt%lu/rps_act_freq_mhz", folder, gt));
    /* Older kernels have no folder for each GT. */
    if (!gauge->sensors.size)
        sysfs_add(gauge, clock_of(0), sysfs_find("%s/drm/card*/gt_act_freq_mhz", folder));
    sysfs_add(gauge, temperature, sysfs_find("%s/hwmon/hwmon*/temp1_input", folder));
    /* The card's hwmon is called i915. Those called i915_gtN count a part of its energy. */
    glob_t names = {0};
    OUT_STRING(pattern, PATH_MAX);
    out_format(&pattern, "%s/hwmon/hwmon*/name", folder);
    glob(out_string(&pattern), 0, NULL, &names);
    for (size_t i = 0; i < names.gl_pathc; i++) {
        char name[SYSFS_TEXT_SIZE];
        if (sysfs_text(names.gl_pathv[i], name) && strcmp(name, "i915") == 0)
            sysfs_add(gauge, energy, sysfs_find("%s/energy1_input", dirname(names.gl_pathv[i])));
    }
    globfree(&names);
}

static void add_xe(struct gauge *gauge, const char *folder)
{
    /* A tile's first GT computes, and its second is for video. */
    for (uint64_t tile = 0; tile < DIE_LIMIT; tile++)
        sysfs_add(gauge, clock_of(tile), sysfs_find("%s/tile%lu/gt*/freq0/act_freq", folder, tile));
    /* Channel 1 is the card, and channel 2 the package. */
    sysfs_add(gauge, energy, sysfs_find("%s/hwmon/hwmon*/energy[12]_input", folder));
    sysfs_add(gauge, temperature, sysfs_find("%s/hwmon/hwmon*/temp2_input", folder));
}

static bool intel_open(struct gauge *gauge)
{
    char *folder = sysfs_device(gauge, "i915");
    if (folder)
        add_i915(gauge, folder);
    else if ((folder = sysfs_device(gauge, "xe")))
        add_xe(gauge, folder);
    free(folder);
    return sysfs_opened(gauge);
}

const struct gauge_source source_intel = {intel_open, sysfs_read, sysfs_close};
