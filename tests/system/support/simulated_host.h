/* For C programs on the simulated GPU: kernels of a chosen length, and calls that must succeed. */
#pragma once

#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "tests/gpu/simulator/simulator.h"

#define US UINT64_C(1000)
#define MS (1000 * US)

#define MUST(call)                                                                                 \
    do {                                                                                           \
        int status = (call);                                                                       \
        if (status) {                                                                              \
            (void)fprintf(stderr, "%s gave %d\n", #call, status);                                  \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

void *__cudaRegisterFatBinary(const void *image);
void __cudaRegisterFunction(void *binary, const void *on_host, const char *on_device,
                            const char *name, int limit, void *thread, void *block,
                            void *block_size, void *grid_size, int *warp_size);

/* Defines a kernel, and registers it as nvcc's output does. */
#define KERNEL(name)                                                                               \
    static const char name[] = #name;                                                              \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        __cudaRegisterFunction(__cudaRegisterFatBinary(TIMED_IMAGE), name, name, name, -1, NULL,   \
                               NULL, NULL, NULL, NULL);                                            \
    }

#define LAUNCH(kernel, ns, stream)                                                                 \
    MUST(cudaLaunchKernel(kernel, (dim3){64, 1, 1}, (dim3){128, 1, 1},                             \
                          (void *[]){&(uint64_t){ns}}, 0, stream))

static inline uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000 * MS + (uint64_t)time.tv_nsec;
}

static inline void work_on_host(uint64_t ns)
{
    for (uint64_t end = now() + ns; now() < end;)
        continue;
}

static inline cudaGraphExec_t captured_graph(cudaStream_t stream, void (*work)(void))
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work();
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphInstantiate(&executable, graph, 0));
    MUST(cudaGraphDestroy(graph));
    return executable;
}
