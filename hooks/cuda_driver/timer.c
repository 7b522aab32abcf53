/* The event timer on CUDA. The driver's functions leave the runtime's last error alone. */
#include "hooks/gpu/timer.h"
#include "hooks/cuda_driver/decoders.h"
#include "hooks/cupti/cupti.h"

/* A driver that was unloaded and loaded again may give out the same handles. */
static DECODER(init)
{
    if (timer_is_fresh(invocation, function))
        timer_device_ended(function, EVERY_DEVICE);
}

static DECODER(primary_release)
{
    uint32_t device = (uint32_t)argument(invocation, 1);
    if (cuda_driver_references(device) <= 1)
        timer_device_ends(invocation, function, device);
}

/* Its streams have another handle for it, so we go by its device. */
static DECODER(green_destroy)
{
    struct handle_value known;
    bool is_known = handle_map_get(&vendor_of(function)->contexts, argument(invocation, 1), &known);
    timer_device_ends(invocation, function, is_known ? known.first : EVERY_DEVICE);
}

static const struct named_timing functions[] = {
    {"cuInit", &(const struct timing){init, NULL}},
    {"cuStreamSynchronize", &timing_of_stream_wait},
    {"cuStreamQuery", &timing_of_stream_wait},
    {"cuCtxSynchronize", &timing_of_context_wait},
    {"cuEventSynchronize", &timing_of_event_wait},
    {"cuEventQuery", &timing_of_event_wait},
    {"cuEventRecord*", &timing_of_event_record},
    {"cuEventDestroy", &timing_of_event_destroy},
    {"cuStreamBeginCapture*", &timing_of_capture_begin},
    {"cuStreamBeginRecapture*", &timing_of_capture_begin},
    {"cuStreamEndCapture*", &timing_of_capture_end},
    {"cuStreamDestroy", &timing_of_stream_destroy},
    {"cuCtxDestroy", &timing_of_context_destroy},
    {"cuCtxDetach", &timing_of_context_destroy},
    {"cuGreenCtxDestroy", &(const struct timing){green_destroy, NULL}},
    {"cuDevicePrimaryCtxRelease", &(const struct timing){primary_release, NULL}},
    {"cuDevicePrimaryCtxReset", &timing_of_device_reset},
    /* The runtime could also end a context through the driver's private tables. */
    {"cudaDeviceReset", &timing_of_device_reset},
    {"cudaThreadExit", &timing_of_device_reset},
    {NULL, NULL}};

const struct event_api cuda_driver_events = {
    .names = {[EVENT_CREATE] = "cuEventCreate",
              [EVENT_DESTROY] = "cuEventDestroy_v2",
              [EVENT_RECORD] = "cuEventRecord",
              [EVENT_ELAPSED] = "cuEventElapsedTime",
              [CONTEXT_GET] = "cuCtxGetCurrent",
              [CONTEXT_SET] = "cuCtxSetCurrent",
              [CONTEXT_OF_STREAM] = "cuStreamGetCtx"},
    .functions = functions,
    .tracer = &cupti_tracer,
    .uploads_may_lag = true,
};
