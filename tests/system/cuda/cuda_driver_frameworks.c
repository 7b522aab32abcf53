/* Modules that reach the driver as frameworks do. -DTRITON, -DXLA or -DCUPY chooses which. */
/* lint: -I$CUDA/include -DXLA */
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>

#include "tests/system/support/module.h"

#define KERNEL ((CUfunction)0x100)

#if defined(TRITON)
/* Linked against the driver, but the newer launch is looked up, and dlerror() has the last word. */
void module_run(void)
{
    CUfunction kernel = KERNEL;
    cuModuleGetFunction(&kernel, NULL, "add_kernel");
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    dlerror();
    __typeof__(&cuLaunchKernelEx) launch = dlsym(driver, "cuLaunchKernelEx");
    const char *error = dlerror();
    puts(error ? error : "no error");
    launch(&(CUlaunchConfig){97, 1, 1, 128, 1, 1}, kernel, NULL, NULL);
    cuLaunchKernel(kernel, 98, 1, 1, 128, 1, 1, 0, NULL, NULL, NULL);
}
#elif defined(XLA)
/* Functions with the driver's own names, each of which finds the real one at its first call. */
#define TRAMPOLINE(name, ...)                                                                      \
    static __typeof__(&(name)) real;                                                               \
    if (!real)                                                                                     \
        real = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), #name);                                    \
    return real(__VA_ARGS__)

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    TRAMPOLINE(cuModuleGetFunction, hfunc, hmod, name);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **kernelParams,
                          void **extra)
{
    TRAMPOLINE(cuLaunchKernelEx, config, f, kernelParams, extra);
}

void module_run(void)
{
    CUfunction kernel = KERNEL;
    cuModuleGetFunction(&kernel, NULL, "fusion");
    for (unsigned blocks = 1; blocks <= 2; blocks++)
        printf("%d\n", cuLaunchKernelEx(&(CUlaunchConfig){blocks, 1, 1, 32, 1, 1}, kernel, 0, 0));
}
#elif defined(CUPY)
#include <cuda_runtime_api.h>

/* Each module has a cudart of its own inside it, and opens the driver for its own launches. */
void module_run(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    int devices = 0;
    printf("status %d\n", cudaGetDeviceCount(&devices));
    CUfunction kernel = KERNEL;
    ((__typeof__(&cuModuleGetFunction))dlsym(driver, "cuModuleGetFunction"))(&kernel, 0,
                                                                             "cupy_add");
    __typeof__(&cuLaunchKernel) launch = dlsym(driver, "cuLaunchKernel");
    launch(kernel, 8, 1, 1, 128, 1, 1, 0, NULL, NULL, NULL);
}
#endif
