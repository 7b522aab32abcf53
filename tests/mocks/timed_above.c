/* HCCL, or a CUDA runtime, which hands its work on to the mock in timed_device.c. */
#include <dlfcn.h>

#include "tests/mocks/timed_device.h"

static void *below;

void mock_build_on(void *library)
{
    below = library;
}

static int hand_on(const char *name, word a, word b, word c, word d, word e, word f)
{
    int (*function)(word, word, word, word, word, word) = dlsym(below, name);
    ((const struct mock *)dlsym(below, "mock"))->announce(name);
    return function(a, b, c, d, e, f);
}

#ifdef ASCEND
int HcclBroadcast(word buffer, word count, word type, word root, word communicator, word stream)
{
    return hand_on("aclrtMemcpyAsync", 0, count, 0, count / 2, 3, stream) |
           hand_on("aclrtLaunchKernel", 0, count / 2, 0, 0, stream, 0);
}

int HcclGroupStart(void)
{
    return 0;
}

int HcclGroupEnd(void)
{
    return 0;
}

int aclnnAddGetWorkspaceSize(void)
{
    return 0;
}

/* Two kernels. */
int aclnnAdd(word workspace, word size, word plan, word stream)
{
    return hand_on("aclrtLaunchKernel", 0, size / 2, 0, 0, stream, 0) |
           hand_on("aclrtLaunchKernel", 0, size / 2, 0, 0, stream, 0);
}
#else
int cudaGraphLaunch(word graph, word stream)
{
    return hand_on("cuGraphLaunch", graph, stream, 0, 0, 0, 0);
}

int cudaGraphInstantiateWithFlags(word made, word graph)
{
    return hand_on("cuGraphInstantiateWithFlags", made, graph, 0, 0, 0, 0);
}

int cudaGraphExecDestroy(word graph)
{
    return hand_on("cuGraphExecDestroy", graph, 0, 0, 0, 0, 0);
}

int cudaProfilerStart(void)
{
    return hand_on("cuProfilerStart", 0, 0, 0, 0, 0, 0);
}

int cudaProfilerStop(void)
{
    return hand_on("cuProfilerStop", 0, 0, 0, 0, 0, 0);
}

int cudaStreamCreate(word made)
{
    return hand_on("cuStreamCreate", made, 0, 0, 0, 0, 0);
}

int cudaMalloc(word address, word size)
{
    return hand_on("cuMemAlloc_v2", address, size, 0, 0, 0, 0);
}

int cudaFree(word address)
{
    return hand_on("cuMemFree_v2", address, 0, 0, 0, 0, 0);
}

int cudaDeviceReset(void)
{
    ((const struct mock *)dlsym(below, "mock"))->reset();
    return 0;
}
#endif
