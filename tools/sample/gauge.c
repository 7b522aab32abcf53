/* Tells devices apart, and finds each one's source. */
#include "tools/sample/gauge.h"

#include <stdlib.h>

#include "tools/base/messages.h"
#include "tools/sample/sysfs.h"

static const struct gauge_source *const sources[] = {&source_cpufreq, &source_amdgpu, &source_intel,
                                                     &source_dcmi, &source_nvml};

static bool is_same(const struct gauge *one, const struct gauge *other)
{
    const struct device *a = &one->device;
    const struct device *b = &other->device;
    if (a->is_cpu || b->is_cpu)
        return a->is_cpu == b->is_cpu && CPU_EQUAL_S(sizeof(one->cpus), one->cpus, other->cpus);
    if (a->bus[0] || b->bus[0])
        return strcmp(a->bus, b->bus) == 0;
    if (a->uuid[0] || b->uuid[0])
        return strcmp(a->uuid, b->uuid) == 0;
    return strcmp(a->api, b->api) == 0 && a->logical_id == b->logical_id;
}

struct gauge *gauge_share(struct gauge **list, const struct device *device, pid_t user)
{
    struct gauge wanted = {.device = *device};
    /* It becomes part of a path. */
    if (device->bus[strspn(device->bus, "0123456789abcdef:.")] || !strchr(device->bus, ':'))
        wanted.device.bus[0] = '\0';
    if (device->is_cpu)
        sched_getaffinity(user, sizeof(wanted.cpus), wanted.cpus);
    while (*list && !is_same(*list, &wanted))
        list = &(*list)->next;
    if (!*list) {
        wanted.sleep_path = sysfs_find("/sys/bus/pci/devices/%s/power/runtime_status",
                                       wanted.device.bus[0] ? wanted.device.bus : "none");
        *list = must_have(malloc(sizeof(wanted)));
        **list = wanted;
    }
    (*list)->users++;
    return *list;
}

void gauge_release(struct gauge **list, struct gauge *gauge)
{
    if (--gauge->users)
        return;
    while (*list != gauge)
        list = &(*list)->next;
    *list = gauge->next;
    if (gauge->source && gauge->source->close)
        gauge->source->close(gauge);
    free(gauge->sleep_path);
    free(gauge);
}

/* The drivers wake a device to answer. This file is the kernel's own, and does not. */
static bool is_asleep(const struct gauge *gauge)
{
    char status[SYSFS_TEXT_SIZE];
    return sysfs_text(gauge->sleep_path, status) && strncmp(status, "suspend", 7) == 0;
}

void gauge_prepare(struct gauge *gauge)
{
    if (gauge->has_searched || is_asleep(gauge))
        return;
    gauge->has_searched = true;
    for (size_t i = 0; i < COUNT_OF(sources) && !gauge->source; i++)
        if (sources[i]->open(gauge))
            gauge->source = sources[i];
}

void gauge_read(struct gauge *gauge)
{
    for (size_t i = 0; i < gauge->channel_count; i++) {
        gauge->channels[i].sum = 0;
        gauge->channels[i].count = 0;
    }
    if (gauge->source && !is_asleep(gauge))
        gauge->source->read(gauge);
    gauge->monotonic_ns = clock_monotonic_ns();
}

void gauge_report(struct gauge *gauge, enum sample_metric metric, uint64_t die, double value)
{
    /* Beyond these, a number is a driver's way of saying that it has none. */
    static const double least[SAMPLE_METRIC_COUNT] = {0, 0, -100};
    static const double most[SAMPLE_METRIC_COUNT] = {20000, 3000, 250};
    if (value < least[metric] || value > most[metric])
        return;
    struct channel *channel = gauge->channels;
    struct channel *end = channel + gauge->channel_count;
    while (channel < end && (channel->metric != metric || channel->die != die))
        channel++;
    if (channel == gauge->channels + CHANNEL_LIMIT)
        return;
    gauge->channel_count += channel == end;
    *channel = (struct channel){metric, die, channel->sum + value, channel->count + 1};
}
