/* lint: -I$CUDA/include */
/* What nvcc's output needs of the mock CUDA runtime besides the functions that are recorded. */
#include "tests/mocks/gpu_runtime.h"

static dim3 pushed[2];

void **__cudaRegisterFatBinary(void *image)
{
    static void *binary;
    return &binary;
}

void __cudaRegisterFatBinaryEnd(void **binary)
{
}

char __cudaInitModule(void **binary)
{
    return 1;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, void *stream)
{
    pushed[0] = grid;
    pushed[1] = block;
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, void **stream)
{
    *grid = pushed[0];
    *block = pushed[1];
    *shared = 0;
    *stream = NULL;
    return cudaSuccess;
}
