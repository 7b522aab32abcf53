/* A matrix product, as one kernel whose length follows from its operations and its bytes. */
#pragma once

#include <library_types.h>

#include "tests/gpu/simulator/client.h"

/* Round figures for an H200, per ns. */
enum { SINGLE_OPERATIONS = 50000, HALF_OPERATIONS = 600000, MEMORY_BYTES = 4000, LEAST_NS = 3000 };

static inline int gemm(cudaDataType type, uint64_t m, uint64_t n, uint64_t k, uint64_t batches,
                       CUstream stream)
{
    static CUfunction kernels[2];
    static const char *const names[] = {"simulated_gemm_f32", "simulated_gemm_f16"};
    int is_half = type == CUDA_R_16F || type == CUDA_R_16BF;
    uint64_t computing = 2 * m * n * k / (is_half ? HALF_OPERATIONS : SINGLE_OPERATIONS);
    uint64_t reading = (m * k + k * n + m * n) * (is_half ? 2 : 4) / MEMORY_BYTES;
    uint64_t ns = LEAST_NS + batches * (computing > reading ? computing : reading);
    unsigned tiles = (m + 127) / 128 * ((n + 127) / 128) * batches;
    return (int)launch_timed(&kernels[is_half], names[is_half], tiles, ns, stream);
}
