/* One piece of hardware, which is read once for all the processes that use it. */
#pragma once

#include <sched.h>

#include "tools/sample/samples.h"

#define CHANNEL_LIMIT 64

/* One metric of one die. Several reports in one reading are averaged. */
struct channel {
    enum sample_metric metric;
    uint64_t die; /* or NOT_KNOWN */
    double sum;
    unsigned count; /* 0 if the latest reading gave nothing */
};

struct gauge {
    struct gauge *next;
    size_t users;
    struct device device; /* as its first user described it */
    cpu_set_t cpus[8];    /* of a CPU device: those that the process may use */
    char *sleep_path;     /* the file that says whether it is awake, or null */
    bool has_searched;
    const struct gauge_source *source; /* or null */

    /* The source's own. */
    struct vector sensors;
    void *handle;
    int card, chip;
    uint64_t die;

    uint64_t monotonic_ns; /* of the latest reading */
    struct channel channels[CHANNEL_LIMIT];
    size_t channel_count;
};

struct gauge_source {
    /* Whether it has found the gauge's device. It loads nothing for another vendor's. */
    bool (*open)(struct gauge *gauge);
    void (*read)(struct gauge *gauge);
    void (*close)(struct gauge *gauge); /* may be null */
};

extern const struct gauge_source source_amdgpu, source_cpufreq, source_dcmi, source_intel,
    source_nvml;

/* Finds the device in the list, or adds it. Each call is paired with gauge_release(). */
struct gauge *gauge_share(struct gauge **list, const struct device *device, pid_t user);
void gauge_release(struct gauge **list, struct gauge *gauge);

/* Looks for the device's source, once, as soon as the device is awake. */
void gauge_prepare(struct gauge *gauge);
void gauge_read(struct gauge *gauge);

/* For sources. */
void gauge_report(struct gauge *gauge, enum sample_metric metric, uint64_t die, double value);
