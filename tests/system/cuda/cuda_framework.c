/* lint: -I$CUDA/include */
/* Works as PyTorch does: through the runtime, and through driver pointers that this hands out. */
#include "tests/system/support/simulated_host.h"

KERNEL(_Z5scaleIfEvPT_)

int main(void)
{
    static char host[64];
    void *device;
    cudaStream_t stream;
    cudaSetDevice(1);
    cudaMalloc(&device, 4096);
    cudaStreamCreate(&stream);
    cudaMemcpyAsync(device, host, 64, cudaMemcpyDefault, stream);
    LAUNCH(_Z5scaleIfEvPT_, US, stream);

    int (*copy)(void *, const void *, size_t, cudaStream_t);
    cudaGetDriverEntryPointByVersion("cuMemcpyHtoDAsync", (void **)&copy, 12000, 0, NULL);
    return copy(device, host, 8, stream);
}
