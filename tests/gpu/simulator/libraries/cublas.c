/* A stand-in for cuBLAS. A function names its arguments up to the last one that it needs. */
/* lint: -I$CUDA/include */
#include <stdlib.h>

#include "tests/gpu/simulator/libraries/gemm.h"

struct handle {
    CUstream stream;
};

int cublasCreate_v2(struct handle **handle)
{
    *handle = calloc(1, sizeof(**handle));
    return 0;
}

int cublasSetStream_v2(struct handle *handle, CUstream stream)
{
    handle->stream = stream;
    return 0;
}

int cublasGetStream_v2(struct handle *handle, CUstream *stream)
{
    *stream = handle->stream;
    return 0;
}

int cublasGetMathMode(struct handle *handle, int *mode)
{
    *mode = 0;
    return 0;
}

int cublasGetPointerMode_v2(struct handle *handle, int *mode)
{
    *mode = 0;
    return 0;
}

int cublasGetProperty(libraryPropertyType part, int *value)
{
    *value = part == MAJOR_VERSION   ? CUDA_VERSION / 1000
             : part == MINOR_VERSION ? CUDA_VERSION / 10 % 100
                                     : 0;
    return 0;
}

const char *cublasGetStatusString(int status)
{
    return "an error of the simulated cuBLAS";
}

#define PRODUCT                                                                                    \
    struct handle *handle, int turn_a, int turn_b, int m, int n, int k, void *alpha, void *a

int cublasSgemm_v2(PRODUCT)
{
    return gemm(CUDA_R_32F, m, n, k, 1, handle->stream);
}

int cublasGemmEx(PRODUCT, cudaDataType type)
{
    return gemm(type, m, n, k, 1, handle->stream);
}

int cublasSgemmEx(PRODUCT, cudaDataType type)
{
    return gemm(type, m, n, k, 1, handle->stream);
}

int cublasSgemmStridedBatched(PRODUCT, int a_rows, int64_t a_step, void *b, int b_rows,
                              int64_t b_step, void *beta, void *c, int c_rows, int64_t c_step,
                              int batches)
{
    return gemm(CUDA_R_32F, m, n, k, batches, handle->stream);
}

int cublasGemmStridedBatchedEx(PRODUCT, cudaDataType type, int a_rows, int64_t a_step, void *b,
                               int b_type, int b_rows, int64_t b_step, void *beta, void *c,
                               int c_type, int c_rows, int64_t c_step, int batches)
{
    return gemm(type, m, n, k, batches, handle->stream);
}

int cublasGemmBatchedEx(PRODUCT, cudaDataType type, int a_rows, void *b, int b_type, int b_rows,
                        void *beta, void *c, int c_type, int c_rows, int batches)
{
    return gemm(type, m, n, k, batches, handle->stream);
}

SUCCEEDS(cublasDestroy_v2)
SUCCEEDS(cublasSetMathMode)
SUCCEEDS(cublasSetPointerMode_v2)
SUCCEEDS(cublasSetWorkspace_v2)
