/* Streams: their bounded queues, and the order between the legacy default stream and others. */
/* lint: -I$CUDA/include */
#include "tests/gpu/simulator/driver/graph.h"

CUstream streams;

static CUstream stream_create(CUcontext context, unsigned flags, int priority)
{
    CUstream stream = calloc(1, sizeof(*stream));
    stream->next = streams;
    stream->number = streams ? streams->number + 1 : 0;
    stream->context = context;
    stream->flags = flags;
    stream->priority = priority;
    return streams = stream;
}

CUstream stream_of(CUstream handle)
{
    static _Thread_local CUstream of_thread[MOST_DEVICES];
    if (handle && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD)
        return handle;
    CUcontext context = context_current();
    if (!context)
        return NULL;
    CUstream *stream =
        handle == CU_STREAM_PER_THREAD ? &of_thread[context->device] : &context->legacy_stream;
    if (!*stream)
        *stream = stream_create(context, CU_STREAM_DEFAULT, 0);
    return *stream;
}

/* The legacy stream waits for its context's blocking streams, and they wait for it. */
static CUresult order_implicitly(CUstream stream)
{
    CUstream legacy = stream->context->legacy_stream;
    if (stream != legacy) {
        if (legacy && stream->flags != CU_STREAM_NON_BLOCKING)
            schedule_after(stream, legacy->last);
        return CUDA_SUCCESS;
    }
    for (CUstream other = streams; other; other = other->next) {
        if (other == legacy || other->context != legacy->context ||
            other->flags == CU_STREAM_NON_BLOCKING)
            continue;
        if (other->capture)
            return capture_invalidate(other->capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
        schedule_after(legacy, other->last);
    }
    return CUDA_SUCCESS;
}

/* Spends the call's own time, and then waits for room in the queue. */
CUresult stream_admit(CUstream stream, uint64_t call_end)
{
    if (!stream)
        return CUDA_ERROR_INVALID_CONTEXT;
    clock_wait_until(call_end);
    if (stream->capture)
        return stream->capture->is_invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                                               : CUDA_SUCCESS;
    while (!operation_is_done(stream->queue[stream->queued % QUEUE_DEPTH]))
        operation_wait(stream->queue[stream->queued % QUEUE_DEPTH]);
    return order_implicitly(stream);
}

/* A place in the queue is taken until the stream's last operation is done. */
void stream_occupy(CUstream stream)
{
    stream->queue[stream->queued++ % QUEUE_DEPTH] = stream->last;
}

CUresult stream_submit(CUstream stream, const struct work *work, uint64_t call_end)
{
    CUresult status = stream_admit(stream, call_end);
    if (status)
        return status;
    if (stream->capture) {
        capture_add(stream, work);
    } else {
        operation_add(stream, work, work->kind == EVENT ? 0 : GAP_NS);
        stream_occupy(stream);
    }
    return CUDA_SUCCESS;
}

static CUresult prepare_to_ask(CUstream stream)
{
    if (!stream)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (stream->capture)
        return capture_invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return stream == stream->context->legacy_stream ? order_implicitly(stream) : CUDA_SUCCESS;
}

CUresult stream_wait(CUstream stream)
{
    CUresult status = prepare_to_ask(stream);
    if (!status)
        operation_wait(stream->last);
    return status;
}

CUresult context_wait(CUcontext context)
{
    CUresult status = context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
    for (CUstream stream = streams; stream && !status; stream = stream->next)
        if (stream->context == context)
            status = stream_wait(stream);
    return status;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    LOCKED;
    return stream_wait(stream_of(stream));
}

CUresult cuStreamQuery(CUstream handle)
{
    LOCKED;
    CUstream stream = stream_of(handle);
    CUresult status = prepare_to_ask(stream);
    return status || operation_is_done(stream->last) ? status : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority)
{
    LOCKED;
    if (!context_current())
        return CUDA_ERROR_INVALID_CONTEXT;
    *stream = stream_create(context_current(), flags, priority);
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    return cuStreamCreateWithPriority(stream, flags, 0);
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext *context)
{
    LOCKED;
    CUstream stream = stream_of(handle);
    *context = stream ? stream->context : NULL;
    return stream ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuStreamGetPriority(CUstream handle, int *priority)
{
    LOCKED;
    CUstream stream = stream_of(handle);
    *priority = stream ? stream->priority : 0;
    return stream ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

/* It returns at once, and the stream's work goes on. */
SUCCEEDS(cuStreamDestroy_v2)
