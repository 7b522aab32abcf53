/* Finds and reads files that hold one number each. */
#include "tools/sample/sysfs.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/base/messages.h"

/* Energy counters advance in steps, so a shorter span would give noise. */
#define ENERGY_SPAN_NS 50000000

char *sysfs_find(const char *format, ...)
{
    OUT_STRING(pattern, PATH_MAX);
    va_list arguments;
    va_start(arguments, format);
    out_vformat(&pattern, format, arguments);
    va_end(arguments);
    glob_t found;
    char *path = glob(out_string(&pattern), 0, NULL, &found) ? NULL : strdup(found.gl_pathv[0]);
    globfree(&found);
    return path;
}

bool sysfs_text(const char *path, char text[SYSFS_TEXT_SIZE])
{
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    ssize_t size = read(fd, text, SYSFS_TEXT_SIZE - 1);
    close(fd);
    text[GREATER(size, 0)] = '\0';
    text[strcspn(text, "\n")] = '\0';
    return size > 0;
}

bool sysfs_number(const char *path, int64_t *number)
{
    char text[SYSFS_TEXT_SIZE];
    char *end = text;
    if (sysfs_text(path, text))
        *number = strtoll(text, &end, 10);
    return end > text && !*end;
}

char *sysfs_device(const struct gauge *gauge, const char *driver)
{
    const char *bus = gauge->device.bus;
    return bus[0] ? sysfs_find("/sys/bus/pci/drivers/%s/%s", driver, bus) : NULL;
}

bool sysfs_add(struct gauge *gauge, struct sensor sensor, char *path)
{
    sensor.path = path;
    if (path)
        must(vector_append(&gauge->sensors, &sensor, sizeof(sensor)));
    return path;
}

bool sysfs_opened(struct gauge *gauge)
{
    uint64_t seen = NOT_KNOWN;
    VECTOR_EACH (struct sensor, sensor, gauge->sensors) {
        if (sensor->die != NOT_KNOWN && seen != NOT_KNOWN && sensor->die != seen)
            return true;
        seen = LESSER(seen, sensor->die);
    }
    VECTOR_EACH (struct sensor, sensor, gauge->sensors)
        sensor->die = NOT_KNOWN;
    return gauge->sensors.size;
}

static void report_rise(struct gauge *gauge, struct sensor *sensor, int64_t count)
{
    uint64_t now_ns = clock_monotonic_ns();
    uint64_t span_ns = now_ns - sensor->counted_ns;
    if (span_ns < ENERGY_SPAN_NS)
        return;
    if (sensor->counted_ns && count >= sensor->count)
        gauge_report(gauge, sensor->metric, sensor->die,
                     ((double)count - (double)sensor->count) / sensor->divisor * 1e9 /
                         (double)span_ns);
    sensor->count = count;
    sensor->counted_ns = now_ns;
}

void sysfs_read(struct gauge *gauge)
{
    VECTOR_EACH (struct sensor, sensor, gauge->sensors) {
        int64_t number = 0;
        if (!sysfs_number(sensor->path, &number))
            continue;
        if (sensor->is_energy)
            report_rise(gauge, sensor, number);
        else
            gauge_report(gauge, sensor->metric, sensor->die, (double)number / sensor->divisor);
    }
}

void sysfs_close(struct gauge *gauge)
{
    VECTOR_EACH (struct sensor, sensor, gauge->sensors)
        free(sensor->path);
    vector_free(&gauge->sensors);
}
