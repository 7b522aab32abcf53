/* lint: -D__HIP_PLATFORM_AMD__ -DROCM_7 -Wno-deprecated-declarations */
/* Makes the calls of HIP that the CUDA runtime lacks. */
#include "tests/system/support/gpu_runtime_parts.h"

static hipFunction_t module_kernel(hipModule_t *module)
{
    hipFunction_t kernel;
    hipModuleLoadData(module, host);
    hipModuleGetFunction(&kernel, *module, "_Z4fillv");
    return kernel;
}

static void launches(void)
{
    hipModule_t module;
    hipFunction_t kernel = module_kernel(&module);
    hipModuleLaunchKernel(kernel, 2, 3, 4, 5, 6, 7, 8, stream, NULL, NULL);
    MANGLED_EXT_LAUNCH(kernel, 100, 12, 1, 32, 6, 1, 8, stream, NULL, NULL, NULL, NULL, 1);
    MANGLED_HCC_LAUNCH(kernel, 64, 1, 1, 64, 1, 1, 8, stream, NULL, NULL, NULL, (hipEvent_t)9);
    hipModuleUnload(module);
    hipExtModuleLaunchKernel(kernel, 64, 1, 1, 0, 1, 1, 8, stream, NULL, NULL, NULL, NULL, 1);
    hipLaunchParams list = {(void *)new_kernel(), GRID, BLOCK, NULL, 8, stream};
    hipExtLaunchMultiKernelMultiDevice(&list, 1, 0);
    hipExtLaunchKernel(list.func, GRID, BLOCK, NULL, 8, stream, NULL, NULL, 1);
}

static void copies(void)
{
    hipArray_t array;
    hipMemcpyHtoD(device, host, 1);
    hipMemcpyDtoHAsync(host, device, 2, stream);
    hipMemcpyWithStream(host, host, 3, 1024, stream);
    hipMemsetD32Async(device, 1, 5, stream);
    hipMemPrefetchAsync(device, 6, hipCpuDeviceId, stream);
    hipArrayCreate(&array, &(HIP_ARRAY_DESCRIPTOR){3, 5, HIP_AD_FORMAT_HALF, 4});
    hipArray3DCreate(&array, &(HIP_ARRAY3D_DESCRIPTOR){3, 5, 7, HIP_AD_FORMAT_FLOAT, 1, 0});
    hipMemcpyAtoH(host, array, 1, 4);
    hipMemcpyParam2D(&(hip_Memcpy2D){.srcMemoryType = HOST_MEMORY,
                                     .dstMemoryType = DEVICE_MEMORY,
                                     .WidthInBytes = 3,
                                     .Height = 7});
    copy_3d copy = {.srcMemoryType = ARRAY_MEMORY,
                    .dstMemoryType = HOST_MEMORY,
                    .dstDevice = device,
                    .WidthInBytes = 2,
                    .Height = 3,
                    .Depth = 5};
    hipDrvMemcpy3DAsync((void *)&copy, stream);
    copy.dstMemoryType = UNIFIED_MEMORY;
    hipDrvMemcpy3D((void *)&copy);
}

static void contexts(void)
{
    hipCtx_t first;
    hipCtx_t second;
    hipCtxGetCurrent(&first);
    hipCtxCreate(&second, 0, 1);
    hipCtxSetCurrent(second);
    hipCtxSetCurrent(NULL);
    hipDeviceSynchronize();
    hipCtxPushCurrent(first);
}

#ifdef ROCM_7
static void newer(void)
{
    hipModule_t module;
    hipFunctionLaunchParams list = {module_kernel(&module), {2, 3, 4}, {5, 6, 7}, 8, stream};
    hipModuleLaunchCooperativeKernelMultiDevice(&list, 1, 0);
    hipLaunchKernelExC(&(hipLaunchConfig_t){GRID, BLOCK, 8, stream}, new_kernel(), NULL);
    hipMemsetD2D16Async(device, 64, 1, 3, 5, stream);
    hipMemcpyBatchAsync(&device, &device, &(size_t){9}, 1, NULL, NULL, 0, NULL, stream);
    hipGetDevicePropertiesR0600(host, 0);
    hipNewerThanTheTable(1, 2, 3, 4, 5, 6, 7, 8, 9);
}
#endif

int main(int argc, char **argv)
{
    start();
    PART(launches);
    PART(copies);
    PART(contexts);
#ifdef ROCM_7
    PART(newer);
#endif
    return 0;
}
