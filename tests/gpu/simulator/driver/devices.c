/* What the devices say of themselves. SIMULATED_GPUS gives their number, by default 1. */
/* lint: -I$CUDA/include */
#include <stdio.h>

#include "tests/gpu/simulator/driver/driver.h"

#define MEMORY_BYTES ((size_t)140 << 30)
#define HAS(attribute) [CU_DEVICE_ATTRIBUTE_##attribute]

static const int attributes[CU_DEVICE_ATTRIBUTE_MAX] = {
    HAS(COMPUTE_CAPABILITY_MAJOR) = 9,
    HAS(MULTIPROCESSOR_COUNT) = 132,
    HAS(WARP_SIZE) = 32,
    HAS(MAX_THREADS_PER_BLOCK) = 1024,
    HAS(MAX_THREADS_PER_MULTIPROCESSOR) = 2048,
    HAS(MAX_BLOCKS_PER_MULTIPROCESSOR) = 32,
    HAS(MAX_BLOCK_DIM_X) = 1024,
    HAS(MAX_BLOCK_DIM_Y) = 1024,
    HAS(MAX_BLOCK_DIM_Z) = 64,
    HAS(MAX_GRID_DIM_X) = INT32_MAX,
    HAS(MAX_GRID_DIM_Y) = 65535,
    HAS(MAX_GRID_DIM_Z) = 65535,
    HAS(MAX_SHARED_MEMORY_PER_BLOCK) = 48 << 10,
    HAS(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) = 227 << 10,
    HAS(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) = 228 << 10,
    HAS(MAX_REGISTERS_PER_BLOCK) = 65536,
    HAS(MAX_REGISTERS_PER_MULTIPROCESSOR) = 65536,
    HAS(CLOCK_RATE) = 1980000,
    HAS(MEMORY_CLOCK_RATE) = 3201000,
    HAS(GLOBAL_MEMORY_BUS_WIDTH) = 6016,
    HAS(L2_CACHE_SIZE) = 60 << 20,
    HAS(UNIFIED_ADDRESSING) = 1,
    HAS(VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) = 1,
    HAS(CONCURRENT_KERNELS) = 1,
    HAS(ASYNC_ENGINE_COUNT) = 3,
};

int device_count(void)
{
    const char *text = getenv("SIMULATED_GPUS");
    long count = text ? strtol(text, NULL, 10) : 1;
    return count > MOST_DEVICES ? MOST_DEVICES : (int)count;
}

CUresult cuInit(unsigned flags)
{
    return device_count() > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *version)
{
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    *count = device_count();
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int number)
{
    *device = number;
    return number >= 0 && number < device_count() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    *value = attribute < CU_DEVICE_ATTRIBUTE_MAX ? attributes[attribute] : 0;
    if (attribute == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID)
        *value = device + 1;
    return CUDA_SUCCESS;
}

CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device)
{
    cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    return cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    (void)snprintf(name, (size_t)size, "Simulated GPU");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char *text, int size, CUdevice device)
{
    (void)snprintf(text, (size_t)size, "0000:%02X:00.0", device + 1);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
    *uuid = (CUuuid){{'s', 'i', 'm', [15] = (char)device}};
    return CUDA_SUCCESS;
}

#undef cuDeviceGetUuid
CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device)
{
    return cuDeviceGetUuid_v2(uuid, device);
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer)
{
    *can = 0;
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device)
{
    *bytes = MEMORY_BYTES;
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *available, size_t *total)
{
    *available = *total = MEMORY_BYTES;
    return CUDA_SUCCESS;
}
