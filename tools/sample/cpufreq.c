/* CPU devices: for each package, the mean clock of the CPUs that the process may use. */
#include <stdlib.h>

#include "tools/sample/sysfs.h"

#define CPU_FOLDER "/sys/devices/system/cpu/cpu%zu"

static bool cpufreq_open(struct gauge *gauge)
{
    for (size_t cpu = 0; cpu < CHAR_BIT * sizeof(gauge->cpus); cpu++) {
        if (!CPU_ISSET_S(cpu, sizeof(gauge->cpus), gauge->cpus))
            continue;
        char *path = sysfs_find(CPU_FOLDER "/topology/physical_package_id", cpu);
        int64_t package = 0;
        uint64_t die = sysfs_number(path, &package) && package >= 0 ? (uint64_t)package : NOT_KNOWN;
        free(path);
        sysfs_add(gauge, (struct sensor){METRIC_FREQUENCY, die, .divisor = 1e3},
                  sysfs_find(CPU_FOLDER "/cpufreq/scaling_cur_freq", cpu));
    }
    return sysfs_opened(gauge);
}

const struct gauge_source source_cpufreq = {cpufreq_open, sysfs_read, sysfs_close};
