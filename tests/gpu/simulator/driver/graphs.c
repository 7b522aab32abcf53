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

/* A node's handle is its number. */
static CUresult add_node(CUgraphNode *node, CUgraph graph, struct work work)
{
    graph_add(graph, &work);
    *node = (CUgraphNode)graph->count;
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

CUresult cuGraphAddChildGraphNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                                  size_t count, CUgraph child)
{
    add_all(graph, child);
    *node = (CUgraphNode)graph->count;
    return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    if (!nodes || *count > graph->count)
        *count = graph->count;
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = (CUgraphNode)(i + 1);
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
