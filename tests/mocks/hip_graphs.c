/* lint: -DRELEASE=70 -D__HIP_PLATFORM_AMD__ -idirafter/usr/include */
/*
 * A HIP whose graphs have nodes, and which runs nothing. RELEASE is 52, 54 or 70. As in AMD's
 * source, a child graph is a copy, and nodes are not listed in the order that they were added.
 */
#include "tests/mocks/gpu_runtime.h"

#include <stdlib.h>

enum { KERNEL, COPY, FILL, CHILD = 4, EMPTY };

/* The types that only HIP has. The headers are those of 5.2, whose numbers begin at 1. */
#define FIRST_TYPE (RELEASE == 52 ? hipGraphNodeTypeKernel : 0)
#define PLAIN_COPY (RELEASE == 52 ? hipGraphNodeTypeMemcpy1D - FIRST_TYPE : COPY)
#define FROM_SYMBOL (RELEASE < 55 ? hipGraphNodeTypeMemcpyFromSymbol - FIRST_TYPE : 12)
#define ALLOCATION (RELEASE < 55 ? EMPTY : 10)

struct hipGraphNode {
    int type;
    hipGraph_t child;
};

struct ihipGraph {
    size_t count;
    hipGraphNode_t nodes[16];
};

static hipGraph_t capture;
static hipError_t last_error;

static hipError_t succeed(void)
{
    if (RELEASE < 70)
        last_error = hipSuccess;
    return hipSuccess;
}

static hipGraphNode_t add(hipGraph_t graph, int type, hipGraph_t child)
{
    hipGraphNode_t node = graph->nodes[graph->count++] = malloc(sizeof(*node));
    *node = (struct hipGraphNode){type, child};
    return node;
}

/* NOLINTNEXTLINE(misc-no-recursion): graphs nest */
static hipGraph_t clone(hipGraph_t original)
{
    hipGraph_t graph = calloc(1, sizeof(*graph));
    for (size_t i = 0; original && i < original->count; i++) {
        hipGraphNode_t node = original->nodes[i];
        add(graph, node->type, node->child ? clone(node->child) : NULL);
    }
    return graph;
}

#define MOCK(name, parameters, ...)                                                                \
    hipError_t hip##name parameters                                                                \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
        return succeed();                                                                          \
    }
#define ADD(name, type, child, ...)                                                                \
    MOCK(GraphAdd##name,                                                                           \
         (hipGraphNode_t * made, hipGraph_t graph, const hipGraphNode_t *before, size_t count,     \
          ##__VA_ARGS__),                                                                          \
         *made = add(graph, type, child))
#define NODE hipGraphNode_t node
#define EXECUTABLE hipGraphExec_t executable
#define COPIES void *to, const void *from, size_t size, hipMemcpyKind kind
#define COPIES_AT void *to, const void *from, size_t size, size_t offset, hipMemcpyKind kind

/* clang-format off */
MOCK(GraphCreate, (hipGraph_t *made, unsigned flags), *made = clone(NULL))
MOCK(GraphClone, (hipGraph_t *made, hipGraph_t graph), *made = clone(graph))
MOCK(GraphDestroy, (hipGraph_t graph), graph->count = 0)
ADD(KernelNode, KERNEL, NULL, const hipKernelNodeParams *p)
ADD(MemcpyNode, COPY, NULL, const hipMemcpy3DParms *p)
ADD(MemcpyNode1D, PLAIN_COPY, NULL, COPIES)
ADD(MemcpyNodeFromSymbol, FROM_SYMBOL, NULL, COPIES_AT)
ADD(MemcpyNodeToSymbol, FROM_SYMBOL + 1, NULL, const COPIES_AT)
ADD(MemsetNode, FILL, NULL, const hipMemsetParams *p)
ADD(ChildGraphNode, CHILD, clone(child), hipGraph_t child)
ADD(Node, COPY, NULL, const void *p)
MOCK(DrvGraphAddMemcpyNode, (hipGraphNode_t *made, hipGraph_t graph), *made = add(graph, COPY, NULL))
ADD(EmptyNode, ALLOCATION, NULL)
MOCK(GraphKernelNodeSetParams, (NODE, const hipKernelNodeParams *p), )
MOCK(GraphMemcpyNodeSetParams1D, (NODE, COPIES), )
MOCK(GraphGetNodes, (hipGraph_t graph, hipGraphNode_t *nodes, size_t *count), *count = graph->count;
     for (size_t i = 0; nodes && i < *count; i++) nodes[i] = graph->nodes[*count - 1 - i])
MOCK(GraphNodeGetType, (NODE, hipGraphNodeType *type), *type = node->type + FIRST_TYPE)
MOCK(GraphChildGraphNodeGetGraph, (NODE, hipGraph_t *graph), *graph = node->child)
MOCK(GraphInstantiateWithFlags, (hipGraphExec_t *made, hipGraph_t graph, unsigned long long flags),
     *made = (hipGraphExec_t)clone(graph))
MOCK(GraphLaunch, (EXECUTABLE, hipStream_t stream), )
MOCK(GraphExecUpdate, (EXECUTABLE, hipGraph_t graph, hipGraphNode_t *culprit, hipGraphExecUpdateResult *result), )
MOCK(GraphExecKernelNodeSetParams, (EXECUTABLE, NODE, const hipKernelNodeParams *p), )
MOCK(GraphExecMemcpyNodeSetParamsToSymbol, (EXECUTABLE, NODE, const COPIES_AT), )
MOCK(GraphExecChildGraphNodeSetParams, (EXECUTABLE, NODE, hipGraph_t graph), )
MOCK(StreamBeginCapture, (hipStream_t stream, hipStreamCaptureMode mode), capture = clone(NULL))
MOCK(StreamEndCapture, (hipStream_t stream, hipGraph_t *graph), *graph = capture)
MOCK(StreamGetCaptureInfo_v2, (hipStream_t stream, hipStreamCaptureStatus *status, unsigned long long *id,
     hipGraph_t *graph, const hipGraphNode_t **last, size_t *count), *status = hipStreamCaptureStatusActive;
     *id = (uintptr_t)capture; *graph = capture; *count = capture->count != 0; *last = capture->nodes + capture->count - *count)
MOCK(LaunchKernel, (const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, hipStream_t stream),
     add(capture, KERNEL, NULL))
MOCK(MemcpyAsync, (COPIES, hipStream_t stream), add(capture, PLAIN_COPY, NULL))
/* A capture does not take this one. */
MOCK(LaunchCooperativeKernel, (const void *kernel, dim3 grid, dim3 block, void **arguments, unsigned shared, hipStream_t stream), )
#if RELEASE >= 53
MOCK(GraphUpload, (EXECUTABLE, hipStream_t stream), )
#endif
#if RELEASE >= 55
MOCK(GraphNodeSetEnabled, (EXECUTABLE, NODE, unsigned is_enabled), )
#endif
#if RELEASE >= 70
MOCK(LaunchKernelExC, (void), )
#endif
/* clang-format on */

/* When it is captured, it leaves the last error alone. */
hipError_t hipModuleLaunchKernel(hipFunction_t kernel, unsigned gx, unsigned gy, unsigned gz,
                                 unsigned x, unsigned y, unsigned z, unsigned shared,
                                 hipStream_t stream, void **arguments, void **extra)
{
    add(capture, KERNEL, NULL);
    return hipSuccess;
}

hipError_t hipFree(void *pointer)
{
    return last_error = hipErrorInvalidValue;
}

hipError_t hipPeekAtLastError(void)
{
    return last_error;
}

void __hipRegisterFunction(void **binary, const char *on_host, char *on_device, const char *name,
                           int limit, void *thread, void *block, dim3 *block_size, dim3 *grid_size,
                           int *warp_size)
{
}
