/* HIP 5.2's headers, and with ROCM_7 defined, what later releases have added or changed. */
#pragma once

#include <hip/hip_runtime_api.h>

#ifdef ROCM_7
#define HOST_MEMORY 1
#define DEVICE_MEMORY 2
#define ARRAY_MEMORY 10
#define UNIFIED_MEMORY 11

typedef struct {
    size_t srcXInBytes, srcY, srcZ, srcLOD;
    int srcMemoryType;
    void *srcHost, *srcDevice, *srcArray;
    size_t srcPitch, srcHeight, dstXInBytes, dstY, dstZ, dstLOD;
    int dstMemoryType;
    void *dstHost, *dstDevice, *dstArray;
    size_t dstPitch, dstHeight, WidthInBytes, Height, Depth;
} copy_3d;

typedef struct {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    hipStream_t stream;
} hipLaunchConfig_t;

typedef struct {
    hipFunction_t function;
    unsigned grid[3], block[3], sharedMemBytes;
    hipStream_t hStream;
} hipFunctionLaunchParams;

hipError_t hipGetDevicePropertiesR0600(void *properties, int device);
hipError_t hipLaunchKernelExC(const hipLaunchConfig_t *config, const void *kernel, void **args);
hipError_t hipModuleLaunchCooperativeKernelMultiDevice(hipFunctionLaunchParams *list,
                                                       unsigned count, unsigned flags);
hipError_t hipMemsetD2D16Async(void *at, size_t pitch, unsigned short value, size_t width,
                               size_t height, hipStream_t stream);
hipError_t hipMemcpyBatchAsync(void **destinations, void **sources, size_t *sizes, size_t count,
                               void *attributes, size_t *indices, size_t attribute_count,
                               size_t *failed, hipStream_t stream);
hipError_t hipNewerThanTheTable(int a, int b, int c, int d, int e, int f, int g, int h, int i);
#else
#define HOST_MEMORY hipMemoryTypeHost
#define DEVICE_MEMORY hipMemoryTypeDevice
#define ARRAY_MEMORY hipMemoryTypeArray
#define UNIFIED_MEMORY hipMemoryTypeUnified

typedef HIP_MEMCPY3D copy_3d;
#endif

#define WORK_ITEM_LAUNCH                                                                           \
    hipFunction_t kernel, uint32_t items_x, uint32_t items_y, uint32_t items_z, uint32_t x,        \
        uint32_t y, uint32_t z, size_t shared, hipStream_t stream, void **arguments, void **extra, \
        hipEvent_t start, hipEvent_t stop

#define MANGLED_EXT_LAUNCH                                                                         \
    _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j
#define MANGLED_HCC_LAUNCH                                                                         \
    _Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_

hipError_t hipExtModuleLaunchKernel(WORK_ITEM_LAUNCH, uint32_t flags);
hipError_t MANGLED_EXT_LAUNCH(WORK_ITEM_LAUNCH, uint32_t flags);
hipError_t MANGLED_HCC_LAUNCH(WORK_ITEM_LAUNCH);
