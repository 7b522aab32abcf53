/* cuda_driver_work PART: launches kernels, and moves among contexts, streams and captures. */
/* lint: -I$CUDA/include */
#include <pthread.h>
#include <string.h>

#include "tests/mocks/cuda_driver.h"

#define GIVING(value, call) (mock_gives(value, 0), call)

static CUfunction function;
static CUcontext context;
static CUstream stream;
static CUstream other;

static void launch(void *kernel, CUstream on)
{
    cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, on, NULL, NULL);
}

static void launches(void)
{
    GIVING(0x100, cuModuleGetFunction(&function, HANDLE(0x10), "_Z5scaleIfEvPT_i"));
    GIVING(0x200, cuStreamCreate(&stream, 0));
    cuLaunchKernel(function, 2147483647, 65535, 3, 4, 5, 6, 7, stream, NULL, NULL);
    cuLaunchCooperativeKernel(function, 2, 3, 4, 5, 6, 7, 8, NULL, NULL);
    CUlaunchConfig config = {3, 4, 5, 6, 7, 8, 9, stream, NULL, 0};
    cuLaunchKernelEx(&config, function, NULL, NULL);
    config.hStream = NULL;
    cuLaunchKernelEx_ptsz(&config, function, NULL, NULL);
    mock_fails(CUDA_ERROR_INVALID_VALUE);
    cuLaunchKernelEx(NULL, function, NULL, NULL);
    cuLaunchCooperativeKernelMultiDevice(
        &(CUDA_LAUNCH_PARAMS){function, 4, 5, 6, 7, 8, 9, 10, stream, NULL}, 1, 0);
    cuLaunchGridAsync(function, 5, 6, stream);
    cuLaunch(function);
    cuGraphLaunch(HANDLE(0x300), stream);
}

static void names(void)
{
    CUkernel kernel = NULL;
    CUmodule module = NULL;
    GIVING(0x100, cuModuleGetFunction(&function, HANDLE(0x10), "first"));
    launch(function, NULL);
    cuModuleUnload(HANDLE(0x10));
    GIVING(0x100, cuModuleGetFunction(&function, HANDLE(0x10), "second"));
    launch(function, NULL);
    cuModuleUnload(HANDLE(0x10));
    mock_names(MOCK_FUNCTION, function, "after_module");
    launch(function, NULL);

    GIVING(0x200, cuLibraryGetKernel(&kernel, HANDLE(0x20), "in_library"));
    GIVING(0x300, cuKernelGetFunction(&function, kernel));
    GIVING(0x30, cuLibraryGetModule(&module, HANDLE(0x20)));
    GIVING(0x400, cuModuleGetFunction(&function, module, "in_its_module"));
    for (int round = 0; round < 2; round++) {
        for (int handle = 0x200; handle <= 0x400; handle += 0x100)
            launch(HANDLE(handle), NULL);
        cuLibraryUnload(HANDLE(0x20));
    }

    GIVING(0x500, cuModuleGetFunction(&function, HANDLE(0x50), "old"));
    GIVING(0x500, cuModuleEnumerateFunctions(&function, 1, HANDLE(0x60)));
    mock_names(MOCK_FUNCTION, function, "listed");
    launch(function, NULL);
    GIVING(0x600, cuModuleGetFunction(&function, HANDLE(0x60), "old"));
    GIVING(0x70, cuDevicePrimaryCtxRetain(&context, 0));
    GIVING(0x70, cuDevicePrimaryCtxRetain(&context, 0));
    mock_names(MOCK_FUNCTION, function, "after_context");
    for (int round = 0; round < 2; round++) {
        cuDevicePrimaryCtxRelease_v2(0);
        launch(function, NULL);
    }
}

static void unseen(void)
{
    mock_names(MOCK_FUNCTION, HANDLE(0x100), "_Z1fv");
    mock_names(MOCK_KERNEL, HANDLE(0x200), "_Z1kv");
    mock_fails(CUDA_ERROR_INVALID_HANDLE);
    launch(HANDLE(0x400), NULL);
    for (int round = 0; round < 2; round++) {
        launch(HANDLE(0x100), NULL);
        cuLaunchKernelEx(&(CUlaunchConfig){0}, HANDLE(0x200), NULL, NULL);
        launch(HANDLE(0x300), NULL);
    }
}

static void *in_thread(void *unused)
{
    cuStreamSynchronize_ptsz(NULL);
    return NULL;
}

static void contexts(void)
{
    CUcontext primary = NULL;
    CUgreenCtx green = NULL;
    cuCtxSynchronize();
    GIVING(0x10, cuDevicePrimaryCtxRetain(&primary, 1));
    GIVING(0x10, cuDevicePrimaryCtxRetain(&primary, 1));
    cuCtxSetCurrent(primary);
    GIVING(0x20, cuCtxCreate_v2(&context, 0, 2));
    GIVING(0x30, cuCtxCreate_v3(&context, NULL, 0, 0, 3));
    GIVING(0x40, cuCtxCreate_v4(&context, NULL, 0, 4));
    mock_has_current(context, 4);
    cuCtxDestroy_v2(HANDLE(0x50));
    cuCtxSynchronize_v2(primary);
    cuCtxSynchronize_v2(NULL);
    mock_has_current(HANDLE(0x30), 3);
    cuCtxDestroy_v2(context);
    cuCtxSynchronize();
    cuCtxSetCurrent(NULL);
    cuCtxPopCurrent_v2(NULL);
    cuCtxSynchronize();
    mock_has_current(HANDLE(0x60), 6);
    cuCtxPushCurrent_v2(HANDLE(0x60));
    GIVING(0x70, cuGreenCtxCreate(&green, NULL, 7, 0));
    GIVING(0x100, cuGreenCtxStreamCreate(&stream, green, 0, 0));
    GIVING(0x80, cuCtxFromGreenCtx(&context, green));
    cuCtxSetCurrent(context);
}

static void streams(void)
{
    GIVING(0x10, cuCtxCreate_v2(&context, 0, 1));
    GIVING(0x100, cuStreamCreate(&stream, 0));
    GIVING(0x20, cuCtxCreate_v2(&context, 0, 2));
    mock_fails(CUDA_ERROR_NOT_READY);
    cuStreamQuery(stream);
    cuStreamDestroy_v2(stream);
    GIVING(0x100, cuStreamCreateWithPriority(&stream, 0, -1));
    cuStreamSynchronize(NULL);
    cuStreamSynchronize_ptsz(CU_STREAM_LEGACY);
    cuStreamSynchronize_ptsz(NULL);
    cuStreamSynchronize(CU_STREAM_PER_THREAD);
    cuMemcpy_ptds(0, 0, 0);
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    mock_fails(CUDA_ERROR_ILLEGAL_ADDRESS);
    cuStreamSynchronize(stream);
}

static void capture(void)
{
    CUgraph graph = NULL;
    GIVING(0x100, cuModuleGetFunction(&function, HANDLE(0x10), "step"));
    GIVING(0x200, cuStreamCreate(&stream, 0));
    GIVING(0x300, cuStreamCreate(&other, 0));
    cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    launch(function, stream);
    launch(function, other);
    cuEventRecord(HANDLE(0x400), stream);
    cuStreamWaitEvent(other, HANDLE(0x400), 0);
    cuLaunchKernelEx(&(CUlaunchConfig){.hStream = other}, function, NULL, NULL);
    cuMemcpyHtoDAsync_v2(0, NULL, 100, other);
    mock_fails(CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
    cuStreamEndCapture(stream, &graph);
    launch(function, other);
    cuStreamBeginCaptureToGraph_ptsz(NULL, graph, NULL, NULL, 0, CU_STREAM_CAPTURE_MODE_RELAXED);
    launch(function, CU_STREAM_PER_THREAD);
    launch(function, NULL);
    cuStreamEndCapture_ptsz(NULL, &graph);
    cuGraphLaunch(HANDLE(0x500), stream);
}

int main(int count, char **arguments)
{
#define PART(name) (strcmp(arguments[count - 1], #name) == 0 && (name(), true))
    return !(PART(launches) || PART(names) || PART(unseen) || PART(contexts) || PART(streams) ||
             PART(capture));
}
