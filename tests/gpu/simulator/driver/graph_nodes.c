/* Adds nodes to graphs and changes them. The functions for one type go through those for any. */
/* lint: -I$CUDA/include */
#include <string.h>

#include "tests/gpu/simulator/driver/graph.h"

static CUresult describe_kernel(struct work *work, const CUDA_KERNEL_NODE_PARAMS_v3 *launch)
{
    return kernel_work(work, launch->func ? launch->func : (CUfunction)launch->kern,
                       (struct shape){{launch->gridDimX, launch->gridDimY, launch->gridDimZ},
                                      {launch->blockDimX, launch->blockDimY, launch->blockDimZ}},
                       launch->kernelParams);
}

static CUresult describe_copy(struct work *work, const CUDA_MEMCPY3D *copy)
{
    size_t bytes = copy->WidthInBytes * copy->Height * copy->Depth;
    char *to = copy->dstMemoryType == CU_MEMORYTYPE_HOST ? copy->dstHost : (char *)copy->dstDevice;
    const char *from =
        copy->srcMemoryType == CU_MEMORYTYPE_HOST ? copy->srcHost : (char *)copy->srcDevice;
    if (!to || !from || !bytes)
        return CUDA_ERROR_INVALID_VALUE;
    *work = copy_work(to + copy->dstXInBytes, from + copy->srcXInBytes, bytes);
    return CUDA_SUCCESS;
}

static CUresult describe_fill(struct work *work, const CUDA_MEMSET_NODE_PARAMS_v2 *fill)
{
    uint32_t pattern = fill->elementSize == 1   ? (uint8_t)fill->value * 0x01010101U
                       : fill->elementSize == 2 ? (uint16_t)fill->value * 0x00010001U
                                                : fill->value;
    *work = fill_work((void *)fill->dst, pattern, fill->width * fill->height * fill->elementSize);
    return work->bytes ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult node_describe(struct CUgraphNode_st *node, const CUgraphNodeParams *parameters)
{
    *node = (struct CUgraphNode_st){.type = parameters->type};
    switch (parameters->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return describe_kernel(&node->work, &parameters->kernel);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return describe_copy(&node->work, &parameters->memcpy.copyParams);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return describe_fill(&node->work, &parameters->memset);
    case CU_GRAPH_NODE_TYPE_HOST:
        node->work = (struct work){HOST_FUNCTION, .function = parameters->host.fn,
                                   .to = parameters->host.userData};
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_GRAPH:
        node->inner[0] = parameters->graph.graph;
        return graph_has_conditions(node->inner[0]) ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        node->is_false = !(uint32_t)parameters->conditional.handle;
        return parameters->conditional.type == CU_GRAPH_COND_TYPE_IF ? CUDA_SUCCESS
                                                                     : CUDA_ERROR_NOT_SUPPORTED;
    default:
        return node->type == CU_GRAPH_NODE_TYPE_EMPTY ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED;
    }
}

/* No kernel can set a condition, so its lower half holds its only value. */
CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle *handle, CUgraph graph,
                                        CUcontext context, unsigned value, unsigned flags)
{
    static uint64_t handles;
    LOCKED;
    *handle = ++handles << 32 | (flags & CU_GRAPH_COND_ASSIGN_DEFAULT ? value : 0);
    return CUDA_SUCCESS;
}

CUresult cuGraphAddNode_v2(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                           const CUgraphEdgeData *edges, size_t count,
                           CUgraphNodeParams *parameters)
{
    LOCKED;
    struct CUgraphNode_st contents;
    CUresult status = node_describe(&contents, parameters);
    if (status)
        return status;
    if (contents.inner[0] && parameters->graph.ownership == CU_GRAPH_CHILD_GRAPH_OWNERSHIP_CLONE)
        contents.inner[0] = graph_clone(contents.inner[0]);
    *node = graph_add(graph, &contents);
    if (contents.type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
        for (unsigned j = 0; j < 2 && j < parameters->conditional.size; j++)
            (*node)->inner[j] = graph_create();
        parameters->conditional.phGraph_out = (*node)->inner;
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams *parameters)
{
    LOCKED;
    struct CUgraphNode_st contents;
    if (node->type != parameters->type || node->type == CU_GRAPH_NODE_TYPE_CONDITIONAL)
        return CUDA_ERROR_INVALID_VALUE;
    CUresult status = node_describe(&contents, parameters);
    if (status)
        return status;
    node->work = contents.work;
    if (contents.inner[0]) {
        CUgraph previous = node->inner[0];
        node->inner[0] = graph_clone(contents.inner[0]);
        graph_free(previous);
    }
    return CUDA_SUCCESS;
}

/* Each type's parameters begin the later form that the union has. */
#define ANY(TYPE, member, given)                                                                   \
    CUgraphNodeParams any = {CU_GRAPH_NODE_TYPE_##TYPE};                                           \
    memcpy(&any.member, given, sizeof(*(given)))

#define NODES(Name, suffix, TYPE, member, Parameters, ...)                                         \
    CUresult cuGraphAdd##Name##Node##suffix(CUgraphNode *node, CUgraph graph,                      \
                                            const CUgraphNode *after, size_t count,                \
                                            const Parameters *given, ##__VA_ARGS__)                \
    {                                                                                              \
        ANY(TYPE, member, given);                                                                  \
        return cuGraphAddNode_v2(node, graph, after, NULL, count, &any);                           \
    }                                                                                              \
    CUresult cuGraph##Name##NodeSetParams##suffix(CUgraphNode node, const Parameters *given)       \
    {                                                                                              \
        ANY(TYPE, member, given);                                                                  \
        return cuGraphNodeSetParams(node, &any);                                                   \
    }                                                                                              \
    CUresult cuGraphExec##Name##NodeSetParams##suffix(CUgraphExec executable, CUgraphNode node,    \
                                                      const Parameters *given, ##__VA_ARGS__)      \
    {                                                                                              \
        ANY(TYPE, member, given);                                                                  \
        return cuGraphExecNodeSetParams(executable, node, &any);                                   \
    }

#undef cuGraphAddKernelNode
#undef cuGraphKernelNodeSetParams
#undef cuGraphExecKernelNodeSetParams
#undef cuGraphAddNode
NODES(Kernel, , KERNEL, kernel, CUDA_KERNEL_NODE_PARAMS_v1)
NODES(Kernel, _v2, KERNEL, kernel, CUDA_KERNEL_NODE_PARAMS_v2)
NODES(Memcpy, , MEMCPY, memcpy.copyParams, CUDA_MEMCPY3D, CUcontext context)
NODES(Memset, , MEMSET, memset, CUDA_MEMSET_NODE_PARAMS, CUcontext context)
NODES(Host, , HOST, host, CUDA_HOST_NODE_PARAMS)

CUresult cuGraphAddNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                        CUgraphNodeParams *parameters)
{
    return cuGraphAddNode_v2(node, graph, after, NULL, count, parameters);
}

CUresult cuGraphAddEmptyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                             size_t count)
{
    return cuGraphAddNode(node, graph, after, count,
                          &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_EMPTY});
}

CUresult cuGraphAddChildGraphNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                                  size_t count, CUgraph child)
{
    CUgraphNodeParams any = {CU_GRAPH_NODE_TYPE_GRAPH, .graph.graph = child};
    return cuGraphAddNode(node, graph, after, count, &any);
}

CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraph child)
{
    CUgraphNodeParams any = {CU_GRAPH_NODE_TYPE_GRAPH, .graph.graph = child};
    return cuGraphExecNodeSetParams(executable, node, &any);
}

/* It changes only how a kernel would compute. */
SUCCEEDS(cuGraphKernelNodeSetAttribute)
