/* Stream capture, and the calls that it forbids. */
/* lint: -I$CUDA/include */
#include "tests/gpu/simulator/driver/driver.h"

static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

CUresult capture_invalidate(CUgraph graph, CUresult error)
{
    graph->is_invalidated = true;
    return error;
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
    *graph = (struct CUgraph_st){graph->nodes, graph->count, stream, pthread_self(),
                                 ++captures,   mode,         false};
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
    for (CUstream other = streams; other; other = other->next)
        if (other->capture == graph)
            other->capture = NULL;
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
    if (count)
        *count = 0;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    return cuStreamGetCaptureInfo_v3(stream, status, NULL, NULL, NULL, NULL, NULL);
}
