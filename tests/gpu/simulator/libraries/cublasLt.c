/* A stand-in for cuBLASLt. Of all its descriptors only a matrix's layout holds anything. */
/* lint: -I$CUDA/include */
#include <stdlib.h>
#include <string.h>

#include "tests/gpu/simulator/libraries/gemm.h"

enum { TYPE = 0, BATCH_COUNT = 5, NOT_SUPPORTED = 15, HEURISTIC_BYTES = 96 };

struct layout {
    cudaDataType type;
    uint64_t rows, columns;
    int batches;
};

int cublasLtMatrixLayoutCreate(struct layout **layout, cudaDataType type, uint64_t rows,
                               uint64_t columns)
{
    *layout = malloc(sizeof(**layout));
    **layout = (struct layout){type, rows, columns, 1};
    return 0;
}

int cublasLtMatrixLayoutSetAttribute(struct layout *layout, int attribute, const int *value)
{
    if (attribute == BATCH_COUNT)
        layout->batches = *value;
    return 0;
}

int cublasLtMatrixLayoutGetAttribute(struct layout *layout, int attribute, int *value)
{
    if (attribute != TYPE)
        return NOT_SUPPORTED;
    *value = (int)layout->type;
    return 0;
}

int cublasLtMatrixLayoutDestroy(struct layout *layout)
{
    free(layout);
    return 0;
}

static int create(void **descriptor)
{
    static char nothing;
    *descriptor = &nothing;
    return 0;
}

int cublasLtCreate(void **handle) __attribute__((alias("create")));
int cublasLtMatmulDescCreate(void **descriptor) __attribute__((alias("create")));
int cublasLtMatmulPreferenceCreate(void **preference) __attribute__((alias("create")));

size_t cublasLtGetVersion(void)
{
    return (size_t)CUDA_VERSION * 10;
}

int cublasLtMatmulAlgoGetHeuristic(void *handle, void *product, void *a, void *b, void *c, void *d,
                                   void *preference, int wanted, void *results, int *count)
{
    memset(results, 0, HEURISTIC_BYTES);
    *count = 1;
    return 0;
}

int cublasLtMatmul(void *handle, void *product, void *alpha, void *a, struct layout *of_a, void *b,
                   void *of_b, void *beta, void *c, void *of_c, void *d, struct layout *of_d,
                   void *algorithm, void *workspace, size_t workspace_bytes, CUstream stream)
{
    uint64_t inner = of_a->rows * of_a->columns / of_d->rows;
    return gemm(of_a->type, of_d->rows, of_d->columns, inner, of_d->batches, stream);
}

SUCCEEDS(cublasLtDestroy)
SUCCEEDS(cublasLtMatmulDescDestroy)
SUCCEEDS(cublasLtMatmulDescSetAttribute)
SUCCEEDS(cublasLtMatmulPreferenceDestroy)
SUCCEEDS(cublasLtMatmulPreferenceSetAttribute)
