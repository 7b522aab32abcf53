/* The event timer on Ascend, where a query gives its answer through its second argument. */
#include "hooks/gpu/timer.h"

enum { EVENT_HAS_TIME = 8, STATUS_COMPLETE = 0, RECORDED_STATUS_COMPLETE = 1 };

static bool says(const struct invocation *invocation, uint32_t answer)
{
    const uint32_t *status = argument_pointer(invocation, 2);
    return timer_succeeded(invocation) && status && *status == answer;
}

static DECODER(stream_queried)
{
    if (says(invocation, STATUS_COMPLETE))
        timer_stream_waited(invocation, function);
}

static DECODER(event_queried)
{
    if (says(invocation, STATUS_COMPLETE))
        timer_event_waited(invocation, function);
}

static DECODER(event_status_queried)
{
    if (says(invocation, RECORDED_STATUS_COMPLETE))
        timer_event_waited(invocation, function);
}

static DECODER(finalize)
{
    timer_device_ends(invocation, function, EVERY_DEVICE);
}

/* A library that was unloaded and loaded again may give out the same handles. */
static DECODER(initialized)
{
    if (timer_succeeded(invocation))
        timer_device_ended(function, EVERY_DEVICE);
}

/* HCCL is another library, whose calls may be the first that are timed. */
static const struct timing binding = {timer_bind, NULL};

/* The synchronous copies and executions run on no stream, and wait for none. */
static const struct named_timing functions[] = {
    {"aclInit", &(const struct timing){timer_bind, initialized}},
    {"aclrtSetDevice", &binding},
    {"aclrtCreateContext", &binding},
    {"aclrtMemcpy", &timing_of_blocking_work},
    {"aclrtMemcpy2d", &timing_of_blocking_work},
    {"aclrtMemcpyBatch", &timing_of_blocking_work},
    {"aclrtMemcpyBatchV2", &timing_of_blocking_work},
    {"aclrtMemset", &timing_of_blocking_work},
    {"aclmdlExecute", &timing_of_blocking_work},
    {"aclmdlExecuteV2", &timing_of_blocking_work},
    {"aclmdlRIExecute", &timing_of_blocking_work},
    {"aclrtSynchronizeStream*", &timing_of_stream_wait},
    {"aclrtStreamQuery", &(const struct timing){NULL, stream_queried}},
    {"aclrtSynchronizeDevice*", &timing_of_current_context_wait},
    {"aclrtSynchronizeEvent*", &timing_of_event_wait},
    {"aclrtQueryEvent", &(const struct timing){NULL, event_queried}},
    {"aclrtQueryEventStatus", &(const struct timing){NULL, event_status_queried}},
    {"aclrtRecordEvent", &timing_of_event_record},
    {"aclrtDestroyEvent", &timing_of_event_destroy},
    {"aclmdlRICaptureBegin", &timing_of_capture_begin},
    {"aclmdlRICaptureToModelRIBegin", &timing_of_capture_begin},
    {"aclmdlRICaptureEnd", &timing_of_capture_end},
    {"aclmdlRICaptureTaskUpdateBegin", &timing_of_capture_begin},
    {"aclmdlRICaptureTaskUpdateEnd", &timing_of_capture_end},
    {"HcclGroupStart", &timing_of_group_start},
    {"HcclGroupEnd", &timing_of_group_end},
    {"aclrtDestroyStream", &timing_of_stream_destroy},
    {"aclrtDestroyStreamForce", &timing_of_stream_destroy},
    {"aclrtDestroyContext", &timing_of_context_destroy},
    {"aclrtResetDevice", &timing_of_device_reset},
    {"aclrtResetDeviceForce", &timing_of_device_reset},
    {"aclFinalize*", &(const struct timing){finalize, NULL}},
    {NULL, NULL}};

const struct event_api ascend_events = {
    .names = {[EVENT_CREATE] = "aclrtCreateEventExWithFlag",
              [EVENT_DESTROY] = "aclrtDestroyEvent",
              [EVENT_RECORD] = "aclrtRecordEvent",
              [EVENT_ELAPSED] = "aclrtEventElapsedTime",
              [CONTEXT_GET] = "aclrtGetCurrentContext",
              [CONTEXT_SET] = "aclrtSetCurrentContext",
              [EVENT_QUERY] = "aclrtQueryEventStatus",
              [ERROR_PEEK] = "aclrtPeekAtLastError",
              [ERROR_CLEAR] = "aclrtGetLastError",
              [ERROR_PERSISTS] = "aclrtPeekAtLastError"},
    .functions = functions,
    .event_flags = EVENT_HAS_TIME,
    .needs_context = true,
    .streams_end_work = true,
};
