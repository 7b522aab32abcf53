/* The CUDA runtime or HIP under one spelling, and the controls of their mock. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __HIP_PLATFORM_AMD__
#include "tests/mocks/hip_newer.h"
#define API(name) hip##name
#define HIDDEN_API(name) __hip##name
#else
#include <cuda_runtime_api.h>
#define API(name) cuda##name
#define HIDDEN_API(name) __cuda##name

/* What nvcc's output calls is in no header that C can include. */
#define __cudaLaunchKernel __CUDART_API_PTSZ(__cudaLaunchKernel)
cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *on_host);
cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void **arguments,
                               size_t shared, cudaStream_t stream);
#endif

void HIDDEN_API(RegisterFunction)(void **binary, const char *on_host, char *on_device,
                                  const char *name, int limit, void *thread, void *block,
                                  dim3 *block_size, dim3 *grid_size, int *warp_size);
void HIDDEN_API(UnregisterFatBinary)(void **binary);

/* What the next call returns. */
extern int mock_status;

/* The next handle or address to be given out. They are 1 MiB apart. */
extern uint64_t mock_handle;

void mock_log(const void *argument, size_t size);
int mock_finish(const char *function, void *result);
