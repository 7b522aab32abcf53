/* Makes, copies, lists and destroys graphs. */
/* lint: -I$CUDA/include */
#include <string.h>

#include "tests/gpu/simulator/driver/graph.h"

CUgraph graph_create(void)
{
    static uint32_t graphs;
    CUgraph graph = calloc(1, sizeof(*graph));
    graph->id = ++graphs;
    return graph;
}

CUgraphNode graph_add(CUgraph graph, const struct CUgraphNode_st *contents)
{
    static uint64_t serials;
    CUgraphNode node = malloc(sizeof(*node));
    *node = *contents;
    node->graph = graph;
    node->number = graph->created++;
    node->origin = contents->serial;
    node->serial = ++serials;
    graph->nodes = reallocarray(graph->nodes, graph->count + 1, sizeof(CUgraphNode));
    return graph->nodes[graph->count++] = node;
}

CUgraph graph_clone(CUgraph graph)
{
    CUgraph clone = graph_create();
    for (size_t i = 0; i < graph->count; i++) {
        CUgraphNode node = graph_add(clone, graph->nodes[i]);
        node->number = graph->nodes[i]->number;
        for (int j = 0; j < 2 && node->inner[j]; j++)
            node->inner[j] = graph_clone(node->inner[j]);
    }
    clone->created = graph->created;
    return clone;
}

static void node_free(CUgraphNode node)
{
    for (int j = 0; j < 2 && node->inner[j]; j++)
        graph_free(node->inner[j]);
    free(node);
}

void graph_free(CUgraph graph)
{
    for (size_t i = 0; i < graph->count; i++)
        node_free(graph->nodes[i]);
    free(graph->nodes);
    free(graph);
}

CUgraphNode graph_find_copy(CUgraph graph, CUgraphNode original)
{
    CUgraphNode found = NULL;
    for (size_t i = 0; i < graph->count && !found; i++) {
        CUgraphNode node = graph->nodes[i];
        found = node->origin == original->serial ? node : NULL;
        for (int j = 0; j < 2 && node->inner[j] && !found; j++)
            found = graph_find_copy(node->inner[j], original);
    }
    return found;
}

bool graph_has_conditions(CUgraph graph)
{
    for (size_t i = 0; i < graph->count; i++)
        if (graph->nodes[i]->type == CU_GRAPH_NODE_TYPE_CONDITIONAL)
            return true;
    return false;
}

static size_t index_of(CUgraphNode node)
{
    size_t index = 0;
    while (node->graph->nodes[index] != node)
        index++;
    return index;
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags)
{
    LOCKED;
    *graph = graph_create();
    return CUDA_SUCCESS;
}

CUresult cuGraphClone(CUgraph *clone, CUgraph graph)
{
    LOCKED;
    if (graph_has_conditions(graph))
        return CUDA_ERROR_NOT_SUPPORTED;
    *clone = graph_clone(graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeFindInClone(CUgraphNode *node, CUgraphNode original, CUgraph clone)
{
    *node = graph_find_copy(clone, original);
    return *node ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphDestroy(CUgraph graph)
{
    if (!graph)
        return CUDA_ERROR_INVALID_VALUE;
    graph_free(graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroyNode(CUgraphNode node)
{
    CUgraph graph = node->graph;
    size_t index = index_of(node);
    graph->count--;
    memmove(&graph->nodes[index], &graph->nodes[index + 1],
            (graph->count - index) * sizeof(CUgraphNode));
    node_free(node);
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type)
{
    *type = node->type;
    return CUDA_SUCCESS;
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph *child)
{
    if (node->type != CU_GRAPH_NODE_TYPE_GRAPH)
        return CUDA_ERROR_INVALID_VALUE;
    *child = node->inner[0];
    return CUDA_SUCCESS;
}

static CUresult list(CUgraph graph, size_t first, size_t known, CUgraphNode *nodes, size_t *count)
{
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = i < known ? graph->nodes[first + i] : NULL;
    if (!nodes || *count > known)
        *count = known;
    return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    return list(graph, 0, graph->count, nodes, count);
}

CUresult cuGraphGetRootNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    return list(graph, 0, graph->count > 0, nodes, count);
}

CUresult cuGraphNodeGetDependencies_v2(CUgraphNode node, CUgraphNode *nodes, CUgraphEdgeData *edges,
                                       size_t *count)
{
    size_t index = index_of(node);
    if (edges)
        memset(edges, 0, *count * sizeof(*edges));
    return list(node->graph, index - 1, index > 0, nodes, count);
}
