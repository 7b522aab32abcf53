/* lint: -D__HIP_PLATFORM_AMD__ -idirafter/usr/include */
/* Builds and launches HIP's graphs in the way that its argument names. */
#include <stdio.h>
#include <string.h>

#include "tests/mocks/gpu_runtime.h"

hipError_t hipGraphNodeSetEnabled(hipGraphExec_t, hipGraphNode_t, unsigned) __attribute__((weak));
hipError_t hipDrvGraphAddMemcpyNode(hipGraphNode_t *, hipGraph_t, void *, size_t, copy_3d *,
                                    void *);
hipError_t hipGraphAddNode(hipGraphNode_t *, hipGraph_t, void *, size_t, void *);

static char names[][2] = {"a", "b", "c", "d"}; /* each is also its kernel's function */
static char memory[1];
static const dim3 one = {1, 1, 1};
static struct ihipStream_t *const stream = (hipStream_t)0x100;

#define KERNEL(letter)                                                                             \
    &(hipKernelNodeParams)                                                                         \
    {                                                                                              \
        .func = names[(letter) - 'a'], .gridDim = one, .blockDim = one                             \
    }

static hipGraphNode_t node; /* the last that was added */

static hipGraph_t graph_of(const char *kernels)
{
    hipGraph_t graph;
    hipGraphCreate(&graph, 0);
    for (; *kernels; kernels++)
        hipGraphAddKernelNode(&node, graph, NULL, 0, KERNEL(*kernels));
    return graph;
}

static hipGraphExec_t launch(hipGraph_t graph)
{
    hipGraphExec_t executable;
    hipGraphInstantiateWithFlags(&executable, graph, 0);
    hipGraphLaunch(executable, stream);
    return executable;
}

static void captured(void)
{
    hipGraph_t graph;
    hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal);
    hipLaunchKernel(names[0], one, one, NULL, 0, stream);
    hipLaunchCooperativeKernel(names[1], one, one, NULL, 0, stream);
    hipMemcpyAsync(memory, memory, 100, hipMemcpyHostToDevice, stream);
    hipFree(memory);
    hipModuleLaunchKernel(NULL, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
    printf("%d\n", hipPeekAtLastError());
    hipStreamEndCapture(stream, &graph);
    hipGraphLaunch(launch(graph), stream);
}

static void built(void)
{
    hipGraph_t graph = graph_of("aa");
    hipGraphKernelNodeSetParams(node, KERNEL('b'));
    hipMemcpy3DParms volume = {.extent = {10, 20, 5}, .kind = hipMemcpyDeviceToDevice};
    hipGraphAddMemcpyNode(&node, graph, NULL, 0, &volume);
    struct {
        int type, reserved[3], flags, more_reserved[3];
        hipMemcpy3DParms copy;
    } any = {1, .copy = volume}; /* hipGraphNodeParams */
    hipGraphAddNode(&node, graph, NULL, 0, &any);
    copy_3d driver = {.srcMemoryType = DEVICE_MEMORY,
                      .dstMemoryType = DEVICE_MEMORY,
                      .WidthInBytes = 3,
                      .Height = 2,
                      .Depth = 1};
    hipDrvGraphAddMemcpyNode(&node, graph, NULL, 0, &driver, NULL);
    hipGraphAddMemcpyNode1D(&node, graph, NULL, 0, memory, memory, 1, hipMemcpyHostToHost);
    hipGraphMemcpyNodeSetParams1D(node, memory, memory, 200, hipMemcpyHostToHost);
    hipGraphAddMemcpyNodeFromSymbol(&node, graph, NULL, 0, memory, memory, 30, 7, hipMemcpyDefault);
    hipGraphAddMemcpyNodeToSymbol(&node, graph, NULL, 0, memory, memory, 4, 7, hipMemcpyDefault);
    hipGraphNode_t to_symbol = node;
    hipGraphAddMemsetNode(
        &node, graph, NULL, 0,
        &(hipMemsetParams){.elementSize = 4, .width = 3, .height = 2, .pitch = 64});
    hipGraphAddEmptyNode(&node, graph, NULL, 0);
    hipGraphExec_t executable = launch(graph);
    hipGraphExecMemcpyNodeSetParamsToSymbol(executable, to_symbol, memory, memory, 5, 0,
                                            hipMemcpyHostToDevice);
    hipGraphLaunch(executable, stream);
}

static void nested(void)
{
    hipGraph_t child = graph_of("ab"), graph = graph_of("c"), clone;
    hipGraphAddChildGraphNode(&node, graph, NULL, 0, child);
    hipGraphNode_t holder = node;
    hipGraphDestroy(child);
    hipGraphClone(&clone, graph);
    hipGraphExec_t executable = launch(graph);
    hipGraphExecChildGraphNodeSetParams(executable, holder, graph_of("ad"));
    hipGraphLaunch(executable, stream);
    hipGraphDestroy(graph);
    launch(clone);
}

static void updated(void)
{
    hipGraphExec_t executable = launch(graph_of("ab"));
    hipGraphNode_t second = node, culprit;
    hipGraphExecKernelNodeSetParams(executable, second, KERNEL('c'));
    hipGraphLaunch(executable, stream);
    hipGraphNodeSetEnabled(executable, second, 0);
    hipGraphExecUpdate(executable, graph_of("db"), &culprit, &(hipGraphExecUpdateResult){0});
    hipGraphLaunch(executable, stream);
    hipGraphNodeSetEnabled(executable, second, 1);
    hipGraphLaunch(executable, stream);
}

int main(int count, char **arguments)
{
    for (int i = 0; i < 4; i++)
        __hipRegisterFunction((void **)memory, names[i], names[i], names[i], 0, NULL, NULL, NULL,
                              NULL, NULL);
    const char *parts[] = {"captured", "built", "nested", "updated"};
    for (int i = 0; i < 4; i++)
        if (strcmp(arguments[1], parts[i]) == 0)
            (void (*[])(void)){captured, built, nested, updated}[i]();
    return 0;
}
