/* Launches of kernels and of graphs, on a driver that does nothing. A graph counts as its nodes. */
/* lint: -I$CUDA/include */
#include <cuda.h>

#include "tests/bench/shapes.h"

/* The nodes of a large graph, and the launches between two waits. */
enum { NODES = 500, BATCH = 256 };

static CUfunction kernels[KERNELS];
static uint32_t state = 1;

static CUfunction next_kernel(void)
{
    return kernels[next_random(&state) / 4096 % KERNELS];
}

static void launches(void)
{
    for (long i = 1; i <= calls; i++) {
        cuLaunchKernel(next_kernel(), 8, 1, 1, 64, 1, 1, 0, NULL, NULL, NULL);
        if (i % BATCH == 0)
            cuCtxSynchronize();
    }
}

static void replay(long nodes)
{
    CUgraphNode node;
    CUgraphExec executable;
    for (long i = 0; i < nodes; i++)
        cuGraphAddKernelNode(&node, (CUgraph)kernels, NULL, 0,
                             &(CUDA_KERNEL_NODE_PARAMS){.func = next_kernel()});
    cuGraphInstantiateWithFlags(&executable, (CUgraph)kernels, 0);
    for (long done = 0; done < calls; done += nodes)
        cuGraphLaunch(executable, NULL);
    cuCtxSynchronize();
}

static void executions(void)
{
    replay(1);
}

static void nodes(void)
{
    replay(NODES);
}

int main(int count, char **arguments)
{
    static const struct shape shapes[] = {{"launches", launches, true},
                                          {"executions", executions, true},
                                          {"nodes", nodes, true},
                                          {0}};
    for (int i = 0; i < KERNELS; i++)
        cuModuleGetFunction(&kernels[i], (CUmodule)kernels, (char[]){'k', (char)('a' + i), '\0'});
    return time_shape(shapes, count, arguments);
}
