/* lint: -I$CUDA/include */
/* The least driver that cudart_on_driver.c can run on. Every call succeeds. */
#include <cuda.h>
#include <string.h>

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    *context = (CUcontext)(0x1000UL + 64UL * device);
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size)
{
    *address = 0x10000;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    *stream = (CUstream)0x2000;
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream)
{
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name)
{
    *kernel = (CUkernel)0x3000;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction kernel, void **arguments,
                          void **extra)
{
    return CUDA_SUCCESS;
}

#define OFFER(function)                                                                            \
    if (strcmp(name, #function) == 0)                                                              \
    *answer = (void *)function

CUresult cuGetProcAddress(const char *name, void **answer, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *found)
{
    OFFER(cuDevicePrimaryCtxRetain);
    OFFER(cuCtxSetCurrent);
    OFFER(cuMemAlloc);
    OFFER(cuStreamCreate);
    OFFER(cuMemcpyHtoDAsync);
    OFFER(cuLibraryGetKernel);
    OFFER(cuLaunchKernelEx);
    return CUDA_SUCCESS;
}
