/* lint: -I$CUDA/include */
/* A mock CUDA runtime that reaches its driver as the real one does, and hands its work on. */
#include <cuda.h>
#include <dlfcn.h>

#include "tests/mocks/gpu_runtime.h"

#define DRIVER(function) ((__typeof__(&function))resolve(#function, CUDA_VERSION))

static const char *kernel_name;

static void *resolve(const char *name, unsigned version)
{
    __typeof__(&cuGetProcAddress) resolver =
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
    void *function = NULL;
    resolver(name, &function, (int)version, 0, NULL);
    return function;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                             unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *found)
{
    *function = resolve(name, version);
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    CUcontext context;
    DRIVER(cuDevicePrimaryCtxRetain)(&context, device);
    return (cudaError_t)DRIVER(cuCtxSetCurrent)(context);
}

cudaError_t cudaMalloc(void **address, size_t size)
{
    return (cudaError_t)DRIVER(cuMemAlloc)((CUdeviceptr *)address, size);
}

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
    return (cudaError_t)DRIVER(cuStreamCreate)(stream, 0);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return (cudaError_t)DRIVER(cuMemcpyHtoDAsync)((CUdeviceptr)to, from, size, stream);
}

void __cudaRegisterFunction(void **binary, const char *on_host, char *on_device, const char *name,
                            int limit, void *thread, void *block, dim3 *block_size, dim3 *grid_size,
                            int *warp_size)
{
    kernel_name = name;
}

cudaError_t cudaLaunchKernel(const void *on_host, dim3 grid, dim3 block, void **arguments,
                             size_t shared, cudaStream_t stream)
{
    CUkernel kernel;
    CUlaunchConfig config = {grid.x, grid.y, grid.z, block.x, block.y, block.z, 0, stream};
    DRIVER(cuLibraryGetKernel)(&kernel, (CUlibrary)0x4000, kernel_name);
    return (cudaError_t)DRIVER(cuLaunchKernelEx)(&config, (CUfunction)kernel, arguments, NULL);
}
