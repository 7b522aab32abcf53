/* Enough of CUDA's driver and of Ascend to use a device. CUDA's has the bus id MOCK_BUS, if set. */
#include <stdio.h>
#include <stdlib.h>

int aclrtSetDevice(int device)
{
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    *context = context;
    return 0;
}

int cuDeviceGetPCIBusId(char *bus, int size, int device)
{
    const char *text = getenv("MOCK_BUS");
    return !text || snprintf(bus, (size_t)size, "%s", text) < 0;
}
