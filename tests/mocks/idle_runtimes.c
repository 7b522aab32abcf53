/*
 * The benchmark's runtimes, which do no work and need no headers. With ON_DRIVER this is the CUDA
 * runtime, which hands its work on; otherwise it is whichever of the others its soname says.
 */
#include <stdatomic.h>
#include <stdint.h>

typedef uint64_t word;

#define ARGUMENTS word *first, word *second, word *third, word *fourth, word *fifth, word *sixth
#define IDLE(name, ...)                                                                            \
    int name(ARGUMENTS)                                                                            \
    {                                                                                              \
        return __VA_ARGS__;                                                                        \
    }

/* clang-format off */
#ifdef ON_DRIVER
int cuStreamCreate(), cuStreamDestroy_v2(), cuStreamSynchronize(), cuMemAlloc_v2(), cuMemFree_v2(),
    cuLaunchKernel(), cuMemcpyHtoDAsync_v2(), cuCtxSetCurrent(), cuDevicePrimaryCtxRetain();

IDLE(cudaSetDevice, cuDevicePrimaryCtxRetain((word *)&second, 0) | cuCtxSetCurrent(second))
IDLE(cudaStreamCreate, cuStreamCreate(first, 0))
IDLE(cudaStreamDestroy, cuStreamDestroy_v2(first))
IDLE(cudaStreamSynchronize, cuStreamSynchronize(first))
IDLE(cudaMalloc, cuMemAlloc_v2(first, second))
IDLE(cudaFree, cuMemFree_v2(first))
IDLE(cudaMemcpyAsync, cuMemcpyHtoDAsync_v2(first, second, third, fifth))
IDLE(__cudaRegisterFunction, 0) IDLE(__cudaUnregisterFatBinary, 0)

int cudaLaunchKernel(word kernel, word grid, word depth, word a, word b, word c, word d, word stream)
{
    return cuLaunchKernel(kernel + 8, grid, 1, 1, 1, 1, 1, 0, stream, 0L, 0L);
}
#else
/* A page that no other handle has had, far from the last one. */
static int make(word *handle)
{
    static _Atomic uint32_t count;
    *handle = ((word)1 << 44) + ((word)(++count * 0x9e3779b1U) << 12);
    return 0;
}

#define CONTEXT 0xc000
#define A_MICROSECOND (*(float *)first = 0.001F, 0)

IDLE(cuInit, 0) IDLE(cuCtxSynchronize, 0)
IDLE(cuDevicePrimaryCtxRetain, *first = CONTEXT, 0) IDLE(cuCtxSetCurrent, 0)
IDLE(cuCtxGetCurrent, *first = CONTEXT, 0) IDLE(cuStreamGetCtx, *second = CONTEXT, 0)
IDLE(cuStreamCreate, make(first)) IDLE(cuStreamDestroy_v2, 0) IDLE(cuStreamSynchronize, 0)
IDLE(cuModuleGetFunction, make(first)) IDLE(cuModuleUnload, 0) IDLE(cuLaunchKernel, 0)
IDLE(cuFuncGetName, *first = (word)"kernel", 0)
IDLE(cuMemAlloc_v2, make(first)) IDLE(cuMemFree_v2, 0) IDLE(cuMemcpyAsync, 0)
IDLE(cuMemcpyHtoDAsync_v2, 0) IDLE(cuGraphInstantiateWithFlags, make(first))
IDLE(cuGraphLaunch, 0) IDLE(cuGraphExecDestroy, 0) IDLE(cuEventCreate, make(first))
IDLE(cuEventDestroy_v2, 0) IDLE(cuEventRecord, 0) IDLE(cuEventElapsedTime, A_MICROSECOND)

IDLE(hipSetDevice, 0) IDLE(hipGetDevice, *(int *)first = 0) IDLE(hipPeekAtLastError, 0)
IDLE(hipStreamCreate, make(first)) IDLE(hipStreamDestroy, 0) IDLE(hipStreamSynchronize, 0)
IDLE(__hipRegisterFunction, 0) IDLE(__hipUnregisterFatBinary, 0) IDLE(hipLaunchKernel, 0)
IDLE(hipMalloc, make(first)) IDLE(hipFree, 0) IDLE(hipMemcpyAsync, 0)
IDLE(hipEventCreateWithFlags, make(first)) IDLE(hipEventDestroy, 0) IDLE(hipEventRecord, 0)
IDLE(hipEventElapsedTime, A_MICROSECOND)

IDLE(aclrtSetDevice, 0) IDLE(aclrtGetCurrentContext, *first = CONTEXT, 0)
IDLE(aclrtSetCurrentContext, 0) IDLE(aclrtCreateStream, make(first)) IDLE(aclrtDestroyStream, 0)
IDLE(aclrtSynchronizeStream, 0) IDLE(aclrtBinaryGetFunction, make(third))
IDLE(aclrtBinaryUnLoad, 0) IDLE(aclrtLaunchKernel, 0) IDLE(aclrtMalloc, make(first))
IDLE(aclrtFree, 0) IDLE(aclrtMemcpyAsync, 0) IDLE(aclrtCreateEventExWithFlag, make(first))
IDLE(aclrtDestroyEvent, 0) IDLE(aclrtRecordEvent, 0) IDLE(aclrtEventElapsedTime, A_MICROSECOND)
IDLE(aclrtQueryEventStatus, *(int *)second = 1, 0)

IDLE(zeDeviceGet, *third = CONTEXT, 0) IDLE(zeCommandListCreateImmediate, make(fourth))
IDLE(zeCommandListDestroy, 0) IDLE(zeCommandListHostSynchronize, 0)
IDLE(zeKernelCreate, make(third)) IDLE(zeKernelSetGroupSize, 0) IDLE(zeKernelDestroy, 0)
IDLE(zeCommandListAppendLaunchKernel, 0) IDLE(zeMemAllocDevice, make(sixth)) IDLE(zeMemFree, 0)
IDLE(zeCommandListAppendMemoryCopy, 0)

IDLE(CreateCmDevice, *first = CONTEXT, 0)
IDLE(_ZN11CmDevice_RT11CreateQueueERP7CmQueue, make(second))
IDLE(_ZN11CmDevice_RT12CreateKernelEP9CmProgramPKcRP8CmKernelS3_, make(fourth))
IDLE(_ZN11CmDevice_RT13DestroyKernelERP8CmKernel, 0)
IDLE(_ZN10CmQueue_RT7EnqueueEP6CmTaskRP7CmEventPK13CmThreadSpace, 0)
IDLE(_ZN11CmDevice_RT15CreateSurface2DEjj13_VA_CM_FORMATRP11CmSurface2D, make(fifth))
IDLE(_ZN11CmDevice_RT14DestroySurfaceERP11CmSurface2D, 0)
IDLE(_ZN10CmQueue_RT19EnqueueCopyCPUToGPUEP11CmSurface2DPKhRP7CmEvent, 0)

IDLE(ncclAllReduce, 0) IDLE(ncclSend, 0)
#endif
/* clang-format on */
