/* What the sources that read files under /sys share. */
#pragma once

#include "tools/sample/gauge.h"

#define SYSFS_TEXT_SIZE 32

/* The first path that matches a glob, which the caller frees; or null. */
PRINTF_LIKE(1) char *sysfs_find(const char *format, ...);

/* The first line of a file. `path` may be null. */
bool sysfs_text(const char *path, char text[SYSFS_TEXT_SIZE]);
bool sysfs_number(const char *path, int64_t *number);

/* The device's folder, which the caller frees, if this driver has it; or null. */
char *sysfs_device(const struct gauge *gauge, const char *driver);

struct sensor {
    enum sample_metric metric;
    uint64_t die;
    double divisor;
    bool is_energy; /* it counts, and the value is its rise in a second */
    char *path;
    int64_t count;
    uint64_t counted_ns;
};

/* Takes over `path`, and returns false if that is null. */
bool sysfs_add(struct gauge *gauge, struct sensor sensor, char *path);

/* Ends a source's open(): says whether there are sensors. A device with one die has none. */
bool sysfs_opened(struct gauge *gauge);

void sysfs_read(struct gauge *gauge);
void sysfs_close(struct gauge *gauge);
