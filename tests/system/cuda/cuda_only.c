/* lint: -I$CUDA/include -Wno-deprecated-declarations */
/* Makes the calls of the CUDA runtime that HIP 5 lacks, in the form of the headers' version. */
#include "tests/system/support/gpu_runtime_parts.h"

#if CUDART_VERSION >= 13000
#define FAILED_INDEX
#define LOCATION (struct cudaMemLocation){cudaMemLocationTypeDevice, 0}, 0
#else
#define FAILED_INDEX NULL,
#define LOCATION 0
#endif

static void launches(void)
{
    const void *on_host = new_kernel();
    cudaKernel_t kernel;
#if CUDART_VERSION >= 13000
    __cudaGetKernel(&kernel, on_host);
    __cudaLaunchKernel(kernel, GRID, BLOCK, NULL, 8, stream);
#else
    struct cudaLaunchParams list = {(void *)on_host, GRID, BLOCK, NULL, 8, stream};
    cudaLaunchCooperativeKernelMultiDevice(&list, 1, 0);
#endif
    cudaLaunchConfig_t config = {.gridDim = GRID, .blockDim = BLOCK, .stream = stream};
    cudaLaunchKernelExC(&config, on_host, NULL);
    cudaLibrary_t library;
    cudaLibraryLoadData(&library, host, NULL, NULL, 1, NULL, NULL, 2);
    cudaLibraryGetKernel(&kernel, library, "_Z4fillv");
    cudaLaunchKernel(kernel, GRID, BLOCK, NULL, 0, stream);
    cudaLibraryUnload(library);
    cudaLaunchKernel(kernel, GRID, BLOCK, NULL, 0, stream);
}

static void copies(void)
{
    cudaArray_t array = new_array();
    cudaMemcpyArrayToArray(array, 1, 2, array, 3, 4, 41, D2D);
    cudaMemcpy2DArrayToArray(array, 1, 2, array, 3, 4, 6, 7, D2D);
    cudaMemcpy3DPeerAsync(&(struct cudaMemcpy3DPeerParms){.dstArray = array, .extent = {2, 3, 5}},
                          stream);
    void *destinations[] = {device, device, host};
    void *sources[] = {host, host, device};
    size_t sizes[] = {1, 20, 300};
    for (size_t count = 2; count <= 3; count++)
        cudaMemcpyBatchAsync(destinations, (void *)sources, sizes, count, NULL, NULL, 1,
                             FAILED_INDEX stream);
    struct cudaMemcpy3DOperand on_host = {cudaMemcpyOperandTypePointer, {.ptr.ptr = host}};
    struct cudaMemcpy3DBatchOp list[] = {
        {{cudaMemcpyOperandTypePointer, {.ptr.ptr = device}}, on_host, {2, 3, 5}},
        {{cudaMemcpyOperandTypeArray, {.array.array = array}}, on_host, {1, 2, 3}}};
    cudaMemcpy3DBatchAsync(2, list, FAILED_INDEX 0, stream);
}

static void prefetch(void)
{
    cudaMemPrefetchAsync(device, CUDART_VERSION / 1000, LOCATION, stream);
}

int main(int argc, char **argv)
{
    start();
    PART(launches);
    PART(copies);
    PART(prefetch);
    return 0;
}
