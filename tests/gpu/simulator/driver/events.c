/* Events. Each stands for the last operation that recorded it, or for a place in a capture. */
/* lint: -I$CUDA/include */
#include "tests/gpu/simulator/driver/driver.h"

struct CUevent_st {
    CUcontext context;
    bool is_timed;
    struct operation *record;
    uint64_t capture_id;
    struct frontier frontier;
};

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    if (!context_current())
        return CUDA_ERROR_INVALID_CONTEXT;
    *event = malloc(sizeof(**event));
    **event = (struct CUevent_st){context_current(), !(flags & CU_EVENT_DISABLE_TIMING)};
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event)
{
    if (event)
        free(event->frontier.nodes);
    free(event);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream handle)
{
    LOCKED;
    CUstream stream = stream_of(handle);
    if (!stream || stream->context != event->context)
        return CUDA_ERROR_INVALID_HANDLE;
    event->capture_id = capture_id_of(stream);
    event->frontier.count = 0;
    frontier_add(&event->frontier, stream->frontier.nodes, stream->frontier.count);
    if (stream->capture)
        return CUDA_SUCCESS;
    uint64_t timed =
        stream->last && stream->last->work.kind <= FILL ? EVENT_AFTER_WORK_NS : EVENT_NS;
    struct work work = {EVENT, .duration = event->is_timed ? timed : UNTIMED_EVENT_NS};
    CUresult status = stream_submit(
        stream, &work, entered + (event->is_timed ? EVENT_CALL_NS : UNTIMED_EVENT_CALL_NS));
    if (!status)
        event->record = stream->last;
    return status;
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags)
{
    return flags ? CUDA_ERROR_NOT_SUPPORTED : cuEventRecord(event, stream);
}

static CUresult check_asking(CUevent event)
{
    return event->capture_id ? CUDA_ERROR_CAPTURED_EVENT : capture_check_unsafe_call();
}

CUresult cuEventQuery(CUevent event)
{
    LOCKED;
    CUresult status = check_asking(event);
    return status || operation_is_done(event->record) ? status : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event)
{
    LOCKED;
    CUresult status = check_asking(event);
    if (!status)
        operation_wait(event->record);
    return status;
}

CUresult cuEventElapsedTime_v2(float *milliseconds, CUevent first, CUevent second)
{
    LOCKED;
    if (first->capture_id || second->capture_id)
        return CUDA_ERROR_CAPTURED_EVENT;
    if (!first->record || !second->record || !first->is_timed || !second->is_timed)
        return CUDA_ERROR_INVALID_HANDLE;
    if (!operation_is_done(first->record) || !operation_is_done(second->record))
        return CUDA_ERROR_NOT_READY;
    *milliseconds = (float)((double)(int64_t)(second->record->end - first->record->end) / 1e6);
    return CUDA_SUCCESS;
}

#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent first, CUevent second)
{
    return cuEventElapsedTime_v2(milliseconds, first, second);
}

/* Waiting for a captured event draws the stream into the capture. */
CUresult cuStreamWaitEvent(CUstream handle, CUevent event, unsigned flags)
{
    LOCKED;
    CUstream stream = stream_of(handle);
    if (!stream)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (event->capture_id)
        capture_join(stream, event->capture_id, &event->frontier);
    if (!stream->capture)
        schedule_after(stream, event->record);
    return CUDA_SUCCESS;
}
