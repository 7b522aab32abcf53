/* Instantiates, updates and launches graphs. An executable graph is a clone under another type. */
/* lint: -I$CUDA/include */
#include "tests/gpu/simulator/driver/graph.h"

/* CUPTI's numbers cannot be traced to the nodes once graphs nest. Ours then run backwards. */
static size_t renumber(CUgraph graph, size_t count)
{
    for (size_t i = graph->count; i-- > 0;) {
        CUgraphNode node = graph->nodes[i];
        for (int j = 0; j < 2 && node->inner[j]; j++)
            count = renumber(node->inner[j], count);
        node->number = count++;
    }
    return count;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                     unsigned long long flags)
{
    LOCKED;
    CUgraph clone = graph_clone(graph);
    size_t count = 0;
    for (size_t i = 0; i < clone->count && !count; i++)
        if (clone->nodes[i]->inner[0])
            count = renumber(clone, 0);
    *executable = (CUgraphExec)clone;
    clock_wait_until(entered + ALLOCATION_CALL_NS + later(count, clone->count) * NODE_BUILD_NS);
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithParams(CUgraphExec *executable, CUgraph graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS *parameters)
{
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
    return cuGraphInstantiateWithFlags(executable, graph, parameters->flags);
}

CUresult cuGraphExecDestroy(CUgraphExec executable)
{
    return cuGraphDestroy((CUgraph)executable);
}

static CUgraphExecUpdateResult compare(CUgraph graph, CUgraph other)
{
    if (!graph || !other || graph->count != other->count)
        return graph == other ? CU_GRAPH_EXEC_UPDATE_SUCCESS
                              : CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    CUgraphExecUpdateResult result = CU_GRAPH_EXEC_UPDATE_SUCCESS;
    for (size_t i = 0; i < graph->count && !result; i++) {
        if (graph->nodes[i]->type != other->nodes[i]->type)
            return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
        for (int j = 0; j < 2 && !result; j++)
            result = compare(graph->nodes[i]->inner[j], other->nodes[i]->inner[j]);
    }
    return result;
}

/* A node keeps its number, the handle that names it, and whether it is enabled. */
static void update(CUgraphNode node, const struct CUgraphNode_st *other)
{
    node->work = other->work;
    node->is_false = other->is_false;
    for (int j = 0; j < 2 && node->inner[j] && other->inner[j]; j++)
        for (size_t i = 0; i < node->inner[j]->count; i++)
            update(node->inner[j]->nodes[i], other->inner[j]->nodes[i]);
}

CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo *info)
{
    LOCKED;
    *info = (CUgraphExecUpdateResultInfo){.result = compare((CUgraph)executable, graph)};
    if (info->result)
        return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    for (size_t i = 0; i < graph->count; i++)
        update(((CUgraph)executable)->nodes[i], graph->nodes[i]);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode original,
                                  CUgraphNodeParams *parameters)
{
    LOCKED;
    struct CUgraphNode_st contents, *node = graph_find_copy((CUgraph)executable, original);
    CUresult status = node_describe(&contents, parameters);
    if (status)
        return status;
    if (!node || node->type != contents.type || compare(node->inner[0], contents.inner[0]))
        return CUDA_ERROR_INVALID_VALUE;
    update(node, &contents);
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode original, unsigned is_enabled)
{
    LOCKED;
    CUgraphNode node = graph_find_copy((CUgraph)executable, original);
    if (!node || node->type > CU_GRAPH_NODE_TYPE_MEMSET)
        return CUDA_ERROR_INVALID_VALUE;
    node->is_disabled = !is_enabled;
    return CUDA_SUCCESS;
}

struct launch {
    CUstream stream;
    uint64_t number, graph_id, gap;
};

static void run(CUgraph graph, struct launch *launch)
{
    for (size_t i = 0; graph && i < graph->count; i++) {
        CUgraphNode node = graph->nodes[i];
        if (node->type > CU_GRAPH_NODE_TYPE_HOST) {
            run(node->inner[node->is_false], launch);
        } else if (!node->is_disabled) {
            struct operation *added = operation_add(launch->stream, &node->work, launch->gap);
            added->graph_launch = launch->number;
            added->node_id = launch->graph_id << 32 | node->number;
            launch->gap = NODE_GAP_NS;
        }
    }
}

/* A whole graph takes one place in the queue. */
static CUresult submit(CUgraph graph, CUstream handle)
{
    static uint64_t launches;
    LOCKED;
    CUstream stream = stream_of(handle);
    CUresult status = stream_admit(stream, entered + GRAPH_CALL_NS);
    if (status)
        return status;
    if (stream->capture)
        return capture_invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    run(graph, &(struct launch){stream, ++launches, graph->id, GAP_NS + NODE_GAP_NS});
    stream_occupy(stream);
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream)
{
    return TRACED(NULL, submit((CUgraph)executable, stream));
}

SUCCEEDS(cuGraphUpload)
