/* The current device, its properties, and the last error. */
/* lint: -I$CUDA/include */
#include "tests/gpu/simulator/runtime/runtime.h"

static _Thread_local cudaError_t last_error;
static _Thread_local CUcontext chosen;

cudaError_t runtime_result(CUresult status)
{
    if (status && status != CUDA_ERROR_NOT_READY)
        last_error = (cudaError_t)status;
    return (cudaError_t)status;
}

struct tracing *runtime_tracing(void)
{
    static struct tracing *_Atomic found;
    if (!found)
        found = tracing_find();
    return found;
}

cudaError_t cudaPeekAtLastError(void)
{
    return last_error;
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

const char *cudaGetErrorString(cudaError_t error)
{
    const char *text;
    DRIVER(cuGetErrorString)((CUresult)error, &text);
    return text;
}

const char *cudaGetErrorName(cudaError_t error)
{
    return cudaGetErrorString(error);
}

cudaError_t cudaSetDevice(int device)
{
    static CUcontext contexts[MOST_DEVICES];
    CUresult status =
        device < 0 || device >= MOST_DEVICES ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS;
    if (!status && !contexts[device] && !(status = DRIVER(cuInit)(0)))
        status = DRIVER(cuDevicePrimaryCtxRetain)(&contexts[device], device);
    return runtime_result(status ? status : DRIVER(cuCtxSetCurrent)(chosen = contexts[device]));
}

void runtime_enter(void)
{
    if (!chosen && !DRIVER(cuCtxGetCurrent)(&chosen) && !chosen)
        cudaSetDevice(0);
}

cudaError_t cudaGetDevice(int *device)
{
    CUcontext current;
    *device = 0;
    DRIVER(cuCtxGetCurrent)(&current);
    return current ? runtime_result(DRIVER(cuCtxGetDevice)(device)) : cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    CUresult status = DRIVER(cuInit)(0);
    return runtime_result(status ? status : DRIVER(cuDeviceGetCount)(count));
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
    *version = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *version)
{
    return runtime_result(DRIVER(cuDriverGetVersion)(version));
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
    return runtime_result(
        DRIVER(cuDeviceGetAttribute)(value, (CUdevice_attribute)attribute, device));
}

static int attribute_of(int device, CUdevice_attribute attribute)
{
    int value = 0;
    DRIVER(cuDeviceGetAttribute)(&value, attribute, device);
    return value;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
#define ITS(attribute) attribute_of(device, CU_DEVICE_ATTRIBUTE_##attribute)
    *properties = (struct cudaDeviceProp){
        .major = ITS(COMPUTE_CAPABILITY_MAJOR),
        .minor = ITS(COMPUTE_CAPABILITY_MINOR),
        .multiProcessorCount = ITS(MULTIPROCESSOR_COUNT),
        .warpSize = ITS(WARP_SIZE),
        .maxThreadsPerBlock = ITS(MAX_THREADS_PER_BLOCK),
        .maxThreadsPerMultiProcessor = ITS(MAX_THREADS_PER_MULTIPROCESSOR),
        .maxBlocksPerMultiProcessor = ITS(MAX_BLOCKS_PER_MULTIPROCESSOR),
        .maxThreadsDim = {ITS(MAX_BLOCK_DIM_X), ITS(MAX_BLOCK_DIM_Y), ITS(MAX_BLOCK_DIM_Z)},
        .maxGridSize = {ITS(MAX_GRID_DIM_X), ITS(MAX_GRID_DIM_Y), ITS(MAX_GRID_DIM_Z)},
        .sharedMemPerBlock = ITS(MAX_SHARED_MEMORY_PER_BLOCK),
        .sharedMemPerBlockOptin = ITS(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
        .sharedMemPerMultiprocessor = ITS(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
        .regsPerBlock = ITS(MAX_REGISTERS_PER_BLOCK),
        .regsPerMultiprocessor = ITS(MAX_REGISTERS_PER_MULTIPROCESSOR),
        .l2CacheSize = ITS(L2_CACHE_SIZE),
        .unifiedAddressing = ITS(UNIFIED_ADDRESSING),
        .pciBusID = ITS(PCI_BUS_ID)};
    DRIVER(cuDeviceGetName)(properties->name, sizeof(properties->name), device);
    DRIVER(cuDeviceGetUuid)(&properties->uuid, device);
    return runtime_result(DRIVER(cuDeviceTotalMem)(&properties->totalGlobalMem, device));
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned release,
                                             unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *result)
{
    *function = driver_function(name, (int)release);
    if (result)
        *result = *function ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
    return cudaSuccess;
}

#if CUDART_VERSION < 13000
cudaError_t cudaGetDriverEntryPoint(const char *name, void **function, unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult *result)
{
    return cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, result);
}
#endif

SUCCEEDS(cudaSetDeviceFlags)
