/* A mock NVML. GPU n has the files nvml/n/{bus,uuid,clock,power,temperature}. */
#include "tests/mocks/management.h"

#ifdef WITH_HEADER
#include <nvml.h>
#else
typedef int nvmlReturn_t, nvmlClockType_t, nvmlTemperatureSensors_t;
typedef struct nvmlDevice_st *nvmlDevice_t;
enum { NVML_CLOCK_SM = 1, NVML_TEMPERATURE_GPU = 0 };
#endif

enum { UNINITIALIZED = 1, INVALID_ARGUMENT = 2, NOT_FOUND = 6 };

static char gpus[][8] = {"nvml/0", "nvml/1", "nvml/2", "nvml/3"};
static int users;

__attribute__((constructor)) static void note_loading(void)
{
    mock_log("load");
}

nvmlReturn_t nvmlInit_v2(void)
{
    int status = 0;
    mock_log("init");
    if (mock_text("nvml", "init"))
        mock_number("nvml", "init", &status);
    users += !status;
    return status;
}

nvmlReturn_t nvmlShutdown(void)
{
    mock_log("shutdown");
    return users-- > 0 ? 0 : UNINITIALIZED;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count)
{
    for (*count = 0; *count < 4 && mock_text(gpus[*count], "bus");)
        ++*count;
    return users > 0 ? 0 : UNINITIALIZED;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device)
{
    *device = (nvmlDevice_t)gpus[index];
    return users > 0 ? 0 : UNINITIALIZED;
}

static nvmlReturn_t find(const char *name, const char *wanted, nvmlDevice_t *device)
{
    for (unsigned i = 0; i < 4; i++) {
        const char *text = mock_text(gpus[i], name);
        if (text && strcmp(text, wanted) == 0)
            return nvmlDeviceGetHandleByIndex_v2(i, device);
    }
    return NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *bus, nvmlDevice_t *device)
{
    return find("bus", bus, device);
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device)
{
    return find("uuid", uuid, device);
}

static nvmlReturn_t answer(nvmlDevice_t device, const char *name, unsigned *value)
{
    return users > 0 ? mock_number((const char *)device, name, (int *)value) : UNINITIALIZED;
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *mhz)
{
    mock_log((const char *)device);
    return type == NVML_CLOCK_SM ? answer(device, "clock", mhz) : INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned *milliwatts)
{
    return answer(device, "power", milliwatts);
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensor,
                                      unsigned *celsius)
{
    return sensor == NVML_TEMPERATURE_GPU ? answer(device, "temperature", celsius)
                                          : INVALID_ARGUMENT;
}
