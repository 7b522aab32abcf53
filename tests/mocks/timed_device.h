/*
 * The CUDA driver, HIP or AscendCL over one simulated device. Define CUDA, HIP (as 5 or 7) or
 * ASCEND. Work takes as many microseconds as it has blocks or bytes, and a graph or model as its
 * handle says.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#if defined(HIP)
#define PICK(cuda, hip, ascend) hip
#elif defined(ASCEND)
#define PICK(cuda, hip, ascend) ascend
#else
#define CUDA 1
#define PICK(cuda, hip, ascend) cuda
#endif

#define CONTEXT_GET PICK(cuCtxGetCurrent, hipGetDevice, aclrtGetCurrentContext)
#define CONTEXT_SET PICK(cuCtxSetCurrent, hipSetDevice, aclrtSetCurrentContext)
#define CONTEXT_WAIT PICK(cuCtxSynchronize, hipDeviceSynchronize, aclrtSynchronizeDevice)
#define DEVICE_RESET PICK(cuDevicePrimaryCtxReset_v2, hipDeviceReset, aclrtResetDeviceForce)
#define STREAM_CREATE PICK(cuStreamCreate, hipStreamCreate, aclrtCreateStream)
#define STREAM_DESTROY PICK(cuStreamDestroy_v2, hipStreamDestroy, aclrtDestroyStreamForce)
#define STREAM_WAIT PICK(cuStreamSynchronize, hipStreamSynchronize, aclrtSynchronizeStream)
#define STREAM_QUERY PICK(cuStreamQuery, hipStreamQuery, aclrtStreamQuery)
#define STREAM_FOLLOW PICK(cuStreamWaitEvent, hipStreamWaitEvent, aclrtStreamWaitEvent)
#define EVENT_CREATE PICK(cuEventCreate, hipEventCreateWithFlags, aclrtCreateEventExWithFlag)
#define EVENT_DESTROY PICK(cuEventDestroy_v2, hipEventDestroy, aclrtDestroyEvent)
#define EVENT_RECORD PICK(cuEventRecord, hipEventRecord, aclrtRecordEvent)
#define EVENT_WAIT PICK(cuEventSynchronize, hipEventSynchronize, aclrtSynchronizeEvent)
#define EVENT_QUERY PICK(cuEventQuery, hipEventQuery, aclrtQueryEventStatus)
#define EVENT_ELAPSED PICK(cuEventElapsedTime, hipEventElapsedTime, aclrtEventElapsedTime)
#define CAPTURE_BEGIN PICK(cuStreamBeginCapture_v2, hipStreamBeginCapture, aclmdlRICaptureBegin)
#define CAPTURE_END PICK(cuStreamEndCapture, hipStreamEndCapture, aclmdlRICaptureEnd)
#define GRAPH_LAUNCH PICK(cuGraphLaunch, hipGraphLaunch, aclmdlRIExecuteAsync)
#define KERNEL_FIND PICK(cuModuleGetFunction, hipModuleGetFunction, aclrtBinaryGetFunction)
#define ALLOCATE PICK(cuMemAlloc_v2, hipMalloc, aclrtMalloc)
#define ALLOCATE_HOST PICK(cuMemAllocHost_v2, hipHostMalloc, aclrtMallocHost)
#define FREE PICK(cuMemFree_v2, hipFree, aclrtFree)
#define FREE_HOST PICK(cuMemFreeHost, hipHostFree, aclrtFreeHost)
#define PHYSICAL_CREATE PICK(cuMemCreate, hipMemCreate, aclrtMallocPhysical)
#define PHYSICAL_RELEASE PICK(cuMemRelease, hipMemRelease, aclrtFreePhysical)
#define MAP PICK(cuMemMap, hipMemMap, aclrtMapMem)
#define UNMAP PICK(cuMemUnmap, hipMemUnmap, aclrtUnmapMem)

#define TEXT_OF(name) #name
#define TEXT(name) TEXT_OF(name)

enum {
    INVALID_VALUE = 1,
    OUT_OF_MEMORY,
    NOT_READY = 600,
    ILLEGAL_ADDRESS = 700,
    NOT_SUPPORTED = 801,
    WRONG_THREAD = 908
};

typedef uint64_t word;

/* How a host steers the mock, and what it may ask. */
struct mock {
    /* The thread's next call of this function is the host's. All other calls are the profiler's. */
    void (*announce)(const char *function);
    /* Nothing that is queued from now on starts until it is released, so its times are exact. */
    void (*hold)(void);
    void (*release)(void);
    /* Waits for all work in a way that the profiler cannot see. */
    void (*settle)(void);
    /* The current context meets a fatal error. */
    void (*crash)(void);
    /* The current context ends, and starts again, in a way that the profiler cannot see. */
    void (*reset)(void);
    /* The thread's last error, and with HIP 7 the result of its last call. */
    int (*errors)(void);
    int (*events_made)(void);
};

extern const struct mock mock;
