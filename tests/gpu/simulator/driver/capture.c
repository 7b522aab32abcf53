/* Stream capture, and the calls that it forbids. */
/* lint: -I$CUDA/include */
#include "tests/gpu/simulator/driver/graph.h"

static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

CUresult capture_invalidate(CUgraph graph, CUresult error)
{
    graph->is_invalidated = true;
    return error;
}

uint64_t capture_id_of(CUstream stream)
{
    return stream->capture ? stream->capture->capture_id : 0;
}

void frontier_add(struct frontier *frontier, const CUgraphNode *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t at = 0;
        while (at < frontier->count && frontier->nodes[at] != nodes[i])
            at++;
        if (at == frontier->count)
            frontier->nodes = reallocarray(frontier->nodes, ++frontier->count, sizeof(CUgraphNode));
        frontier->nodes[at] = nodes[i];
    }
}

void capture_add(CUstream stream, const struct work *work)
{
    static const CUgraphNodeType types[] = {[KERNEL] = CU_GRAPH_NODE_TYPE_KERNEL,
                                            [COPY] = CU_GRAPH_NODE_TYPE_MEMCPY,
                                            [FILL] = CU_GRAPH_NODE_TYPE_MEMSET,
                                            [HOST_FUNCTION] = CU_GRAPH_NODE_TYPE_HOST};
    struct CUgraphNode_st contents = {.type = types[work->kind], .work = *work};
    CUgraphNode node = graph_add(stream->capture, &contents);
    stream->frontier.count = 0;
    frontier_add(&stream->frontier, &node, 1);
}

void capture_join(CUstream stream, uint64_t id, const struct frontier *frontier)
{
    for (CUstream other = streams; other; other = other->next) {
        if (capture_id_of(other) == id) {
            stream->capture = other->capture;
            frontier_add(&stream->frontier, frontier->nodes, frontier->count);
            return;
        }
    }
}

/* The rule is in the documentation of cuThreadExchangeStreamCaptureMode. */
CUresult capture_check_unsafe_call(void)
{
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return CUDA_SUCCESS;
    for (CUstream stream = streams; stream; stream = stream->next) {
        CUgraph graph = stream->capture;
        if (!graph || graph->mode == CU_STREAM_CAPTURE_MODE_RELAXED)
            continue;
        bool are_both_global =
            graph->mode == CU_STREAM_CAPTURE_MODE_GLOBAL && thread_mode == graph->mode;
        if (are_both_global || pthread_equal(graph->thread, pthread_self()))
            return capture_invalidate(graph, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    CUstreamCaptureMode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCaptureToGraph(CUstream handle, CUgraph graph,
                                     const CUgraphNode *dependencies, const CUgraphEdgeData *edges,
                                     size_t count, CUstreamCaptureMode mode)
{
    static uint64_t captures;
    LOCKED;
    CUstream stream = stream_of(handle);
    if (!stream || stream == stream->context->legacy_stream)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (stream->capture)
        return CUDA_ERROR_ILLEGAL_STATE;
    graph->origin = stream;
    graph->thread = pthread_self();
    graph->capture_id = ++captures;
    graph->mode = mode;
    graph->is_invalidated = false;
    frontier_add(&stream->frontier, dependencies, count);
    stream->capture = graph;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode)
{
    CUgraph graph;
    cuGraphCreate(&graph, 0);
    CUresult status = cuStreamBeginCaptureToGraph(stream, graph, NULL, NULL, 0, mode);
    if (status)
        cuGraphDestroy(graph);
    return status;
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *result)
{
    LOCKED;
    CUstream stream = stream_of(handle);
    CUgraph graph = stream ? stream->capture : NULL;
    if (!graph)
        return CUDA_ERROR_ILLEGAL_STATE;
    if (graph->origin != stream)
        return CUDA_ERROR_STREAM_CAPTURE_UNMATCHED;
    for (CUstream other = streams; other; other = other->next) {
        if (other->capture == graph) {
            other->capture = NULL;
            other->frontier.count = 0;
        }
    }
    *result = graph->is_invalidated ? NULL : graph;
    return *result ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

CUresult cuStreamGetCaptureInfo_v3(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *result, const CUgraphNode **dependencies,
                                   const CUgraphEdgeData **edges, size_t *count)
{
    LOCKED;
    CUstream stream = stream_of(handle);
    CUgraph graph = stream ? stream->capture : NULL;
    *status = !graph                  ? CU_STREAM_CAPTURE_STATUS_NONE
              : graph->is_invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                      : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (graph && id)
        *id = graph->capture_id;
    if (result)
        *result = graph;
    if (dependencies)
        *dependencies = graph ? stream->frontier.nodes : NULL;
    if (edges)
        *edges = NULL;
    if (count)
        *count = graph ? stream->frontier.count : 0;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **dependencies, size_t *count)
{
    return cuStreamGetCaptureInfo_v3(stream, status, id, graph, dependencies, NULL, count);
}

CUresult cuStreamUpdateCaptureDependencies_v2(CUstream handle, CUgraphNode *nodes,
                                              const CUgraphEdgeData *edges, size_t count,
                                              unsigned flags)
{
    LOCKED;
    CUstream stream = stream_of(handle);
    if (!stream || !stream->capture)
        return CUDA_ERROR_ILLEGAL_STATE;
    if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES)
        stream->frontier.count = 0;
    frontier_add(&stream->frontier, nodes, count);
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    return cuStreamGetCaptureInfo_v3(stream, status, NULL, NULL, NULL, NULL, NULL);
}
