/* Reads what hook_describe_device() wrote. */
#include "dump/read/devices.h"

#define DRIVER_SUFFIX "_driver"

static const char *take_part(const char *text, char *to, size_t capacity)
{
    size_t length = strcspn(text, "\t");
    utf8_repair(to, text, LESSER(length, capacity - 1));
    return text + length + (text[length] != '\0');
}

void device_api(char to[DEVICE_API_SIZE], const char *api)
{
    take_part(api, to, DEVICE_API_SIZE);
    char *suffix = strstr(to, DRIVER_SUFFIX);
    if (suffix)
        *suffix = '\0';
}

bool device_parse(struct device *device, const char *text)
{
    char api[DEVICE_API_SIZE];
    char word[24];
    text = take_part(take_part(text, api, sizeof(api)), word, sizeof(word));
    int64_t ordinal = name_number(word, "", "");
    if (ordinal < 0)
        return false;
    device_api(device->api, api);
    device->ordinal = (uint64_t)ordinal;
    text = take_part(text, word, sizeof(word));
    device->is_cpu = strcmp(word, "cpu") == 0;
    text = take_part(text, device->bus, sizeof(device->bus));
    text = take_part(text, device->uuid, sizeof(device->uuid));
    take_part(take_part(text, device->name, sizeof(device->name)), word, sizeof(word));
    device->logical_id = (uint64_t)name_number(word, "", "");
    return true;
}

bool trace_next_device(const struct trace *trace, size_t *position, struct device *device)
{
    while (*position < VECTOR_COUNT(trace->devices, uint32_t))
        if (device_parse(device, trace_listed(trace, &trace->devices, (*position)++)))
            return true;
    return false;
}

struct device trace_device(const struct trace *trace, const char *api, uint64_t ordinal)
{
    struct device wanted = {.ordinal = ordinal, .logical_id = NOT_KNOWN};
    device_api(wanted.api, api);
    struct device device;
    for (size_t position = 0; trace_next_device(trace, &position, &device);)
        if (device.ordinal == ordinal && strcmp(device.api, wanted.api) == 0)
            return device;
    return wanted;
}
