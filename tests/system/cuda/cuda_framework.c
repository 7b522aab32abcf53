/* lint: -I$CUDA/include */
/* Works as PyTorch does: through the runtime, and through driver pointers that this hands out. */
#include "tests/system/support/gpu_runtime_parts.h"

int main(void)
{
    cudaSetDevice(1);
    start();
    cudaMemcpyAsync(device, host, 64, INFERRED, stream);
    cudaLaunchKernel(new_kernel(), GRID, BLOCK, NULL, 0, stream);

    int (*copy)(void *, const void *, size_t, cudaStream_t);
    cudaGetDriverEntryPointByVersion("cuMemcpyHtoDAsync", (void **)&copy, 12000, 0, NULL);
    return copy(device, host, 8, stream);
}
