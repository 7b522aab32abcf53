/*
 * The event timer on HIP. It does without hipEventQuery, which in some releases reads the stream
 * that the event was recorded on, even after that was destroyed.
 */
#include "hooks/gpu/timer.h"

/* Without it, each event writes the caches back and empties them. Old releases refuse it. */
#define EVENT_DISABLE_SYSTEM_FENCE 0x20000000

static const struct named_timing functions[] = {
    {"hipMemcpyWithStream", &timing_of_synchronous_copy},
    {"hipStreamSynchronize", &timing_of_stream_wait},
    {"hipStreamQuery", &timing_of_stream_wait},
    {"hipDeviceSynchronize", &timing_of_context_wait},
    {"hipEventSynchronize", &timing_of_event_wait},
    {"hipEventQuery", &timing_of_event_wait},
    {"hipEventRecord*", &timing_of_event_record},
    {"hipEventDestroy", &timing_of_event_destroy},
    {"hipStreamBeginCapture*", &timing_of_capture_begin},
    {"hipStreamEndCapture", &timing_of_capture_end},
    {"hipStreamDestroy", &timing_of_stream_destroy},
    {"hipDeviceReset", &timing_of_device_reset},
    {NULL, NULL}};

const struct event_api hip_events = {
    .names = {[EVENT_CREATE] = "hipEventCreateWithFlags",
              [EVENT_DESTROY] = "hipEventDestroy",
              [EVENT_RECORD] = "hipEventRecord",
              [EVENT_ELAPSED] = "hipEventElapsedTime",
              [CONTEXT_GET] = "hipGetDevice",
              [CONTEXT_SET] = "hipSetDevice",
              [ERROR_PEEK] = "hipPeekAtLastError",
              [ERROR_CLEAR] = "hipGetLastError",
              [ERROR_PERSISTS] = "hipLaunchKernelExC"}, /* new in ROCm 7 */
    .functions = functions,
    .wished_flags = EVENT_DISABLE_SYSTEM_FENCE,
    .contexts_are_devices = true,
};
