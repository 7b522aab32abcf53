/* Graphs. Their nodes run one after another, in the order in which they were added. */
/* lint: -I$CUDA/include */
#include "tests/gpu/simulator/driver/driver.h"

struct CUgraphExec_st {
    struct CUgraph_st graph;
};

void graph_add(CUgraph graph, const struct work *work)
{
    graph->nodes = reallocarray(graph->nodes, graph->count + 1, sizeof(*work));
    graph->nodes[graph->count++] = *work;
}

static void add_all(CUgraph graph, CUgraph other)
{
    for (size_t i = 0; i < other->count; i++)
        graph_add(graph, &other->nodes[i]);
}

/* A node's handle is its number, counted from 1, above a byte with its type. */
static CUgraphNode node_of(CUgraph graph, size_t number)
{
    static const CUgraphNodeType types[] = {[KERNEL] = CU_GRAPH_NODE_TYPE_KERNEL,
                                            [COPY] = CU_GRAPH_NODE_TYPE_MEMCPY,
                                            [FILL] = CU_GRAPH_NODE_TYPE_MEMSET,
                                            [HOST_FUNCTION] = CU_GRAPH_NODE_TYPE_HOST};
    return (CUgraphNode)(number << 8 | types[graph->nodes[number - 1].kind]);
}

static CUresult add_node(CUgraphNode *node, CUgraph graph, struct work work)
{
    graph_add(graph, &work);
    *node = node_of(graph, graph->count);
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type)
{
    *type = (uint8_t)(uintptr_t)node;
    return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags)
{
    *graph = calloc(1, sizeof(**graph));
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph)
{
    free(graph->nodes);
    free(graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS *launch)
{
    uint64_t blocks = (uint64_t)launch->gridDimX * launch->gridDimY * launch->gridDimZ;
    uint64_t threads = blocks * launch->blockDimX * launch->blockDimY * launch->blockDimZ;
    return add_node(node, graph, kernel_work(launch->func, threads, launch->kernelParams));
}

static CUresult describe_copy(struct work *work, const CUDA_MEMCPY3D *copy)
{
    LOCKED;
    if (!copy->dstDevice || !copy->srcDevice || copy->Height * copy->Depth > 1)
        return CUDA_ERROR_NOT_SUPPORTED;
    *work = copy_work((void *)copy->dstDevice, (void *)copy->srcDevice, copy->WidthInBytes);
    return CUDA_SUCCESS;
}

CUresult cuGraphAddMemcpyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                              size_t count, const CUDA_MEMCPY3D *copy, CUcontext context)
{
    struct work work;
    CUresult status = describe_copy(&work, copy);
    return status ? status : add_node(node, graph, work);
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMCPY3D *copy, CUcontext context)
{
    size_t index = ((uintptr_t)node >> 8) - 1;
    if (index >= executable->graph.count || executable->graph.nodes[index].kind != COPY)
        return CUDA_ERROR_INVALID_VALUE;
    return describe_copy(&executable->graph.nodes[index], copy);
}

CUresult cuGraphAddChildGraphNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                                  size_t count, CUgraph child)
{
    add_all(graph, child);
    *node = (CUgraphNode)(graph->count << 8 | CU_GRAPH_NODE_TYPE_GRAPH);
    return CUDA_SUCCESS;
}

CUresult cuGraphAddNode_v2(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                           const CUgraphEdgeData *edges, size_t count,
                           CUgraphNodeParams *parameters)
{
    if (parameters->type == CU_GRAPH_NODE_TYPE_GRAPH)
        return cuGraphAddChildGraphNode(node, graph, after, count, parameters->graph.graph);
    if (parameters->type != CU_GRAPH_NODE_TYPE_KERNEL)
        return CUDA_ERROR_NOT_SUPPORTED;
    return cuGraphAddKernelNode(node, graph, after, count,
                                (CUDA_KERNEL_NODE_PARAMS *)&parameters->kernel);
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    if (!nodes || *count > graph->count)
        *count = graph->count;
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = node_of(graph, i + 1);
    return CUDA_SUCCESS;
}

CUresult cuGraphGetRootNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    *count = graph->count > 0 && (!nodes || *count > 0);
    if (nodes && *count)
        nodes[0] = node_of(graph, 1);
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                     unsigned long long flags)
{
    LOCKED;
    *executable = calloc(1, sizeof(**executable));
    add_all(&(*executable)->graph, graph);
    clock_wait_until(entered + ALLOCATION_CALL_NS + graph->count * NODE_BUILD_NS);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo *info)
{
    if (executable->graph.count != graph->count) {
        *info =
            (CUgraphExecUpdateResultInfo){.result = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED};
        return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    }
    *info = (CUgraphExecUpdateResultInfo){.result = CU_GRAPH_EXEC_UPDATE_SUCCESS};
    executable->graph.count = 0;
    add_all(&executable->graph, graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec executable)
{
    return cuGraphDestroy(&executable->graph);
}

/* A whole graph takes one place in the queue. */
CUresult cuGraphLaunch(CUgraphExec executable, CUstream handle)
{
    static uint64_t launches;
    LOCKED;
    CUstream stream = stream_of(handle);
    CUresult status = stream_admit(stream, entered + GRAPH_CALL_NS);
    if (status)
        return status;
    if (stream->capture)
        return capture_invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    launches++;
    for (size_t i = 0; i < executable->graph.count; i++) {
        uint64_t gap = NODE_GAP_NS + (i ? 0 : GAP_NS);
        operation_add(stream, &executable->graph.nodes[i], gap)->graph_launch = launches;
    }
    stream_occupy(stream);
    return CUDA_SUCCESS;
}

/* These change only what a kernel would compute. */
SUCCEEDS(cuGraphExecKernelNodeSetParams_v2)
SUCCEEDS(cuGraphExecChildGraphNodeSetParams)
SUCCEEDS(cuGraphKernelNodeSetAttribute)
