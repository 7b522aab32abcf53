/* Calls the mock Ascend runtime in the way that its argument names, with a stream on device 2. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/mocks/ascend.h"

#define AT(number) ((void *)(uintptr_t)(0x1000 * (number)))
#define SOME_OPERANDS 2, AT(1), AT(2), 1, AT(3), AT(4), AT(5)

static void *stream;

static void memory(void)
{
    void *device = NULL;
    void *host = NULL;
    aclrtMalloc(&device, 4096, 1);
    aclrtMallocHost(&host, 2048);
    for (int kind = 0; kind < 8; kind++)
        aclrtMemcpy(host, 999, (char *)device + 8, 10 + (size_t)kind, kind);
    aclrtMemcpy(device, 5, host, 18, 1);
    aclrtMemcpyAsync(device, 999, AT(1), 19, 4, stream);
    aclrtMemcpy2d(host, 64, device, 128, 5, 7, 2);
    aclrtMemcpy2dAsync(device, 64, device, 128, 11, 3, 4, stream);
    aclrtMemset(device, 999, 255, 20);
    aclrtMemsetAsync(device, 999, 255, 21, NULL);
    void *ends[] = {device, device, host};
    void *hosts[] = {host, host};
    size_t rooms[] = {999, 999};
    size_t sizes[] = {100, 23};
    aclrtMemcpyBatch(ends, rooms, hosts, sizes, 2, AT(1), AT(2), 1, AT(3));
    aclrtMemcpyBatchV2(hosts, rooms, ends, sizes, 1, AT(1), AT(2), 1);
    aclrtMemcpyBatchAsync(hosts, rooms, ends, sizes, 2, AT(1), AT(2), 1, AT(3), stream);
    aclrtMemcpyBatchAsyncV2(ends + 1, rooms, hosts, sizes, 2, AT(1), AT(2), 1, stream);
    aclrtMapMem(AT(9), 512, 0, AT(8), 0);
    aclrtMemcpy(AT(9), 999, host, 22, 4);
    aclrtUnmapMem(AT(9));
    aclrtFree(device);
    aclrtFreeHost(host);
}

static void kernels(void)
{
    void *binary = NULL;
    void *kernel = NULL;
    aclrtBinaryLoad(AT(1), &binary);
    aclrtBinaryGetFunction(binary, "_Z3addPfi", &kernel);
    aclrtLaunchKernel(kernel, 8, AT(2), 24, stream);
    aclrtLaunchKernelV2(kernel, 9, AT(2), 24, AT(3), stream);
    aclrtLaunchKernelWithConfig(kernel, 10, stream, AT(3), AT(2), NULL);
    aclrtLaunchKernelWithHostArgs(kernel, 11, stream, AT(3), AT(2), 24, AT(4), 3);
    aclrtBinaryUnLoad(binary);
    aclrtLaunchKernel(kernel, 12, AT(2), 24, NULL);
    aclrtBinaryGetFunction(binary, "scale", &kernel);
    aclrtLaunchKernel(kernel, 13, AT(2), 24, NULL);
}

static void operators(void)
{
    uint32_t model = 0;
    aclmdlLoadFromFile("model.om", &model);
    aclmdlExecute(model, AT(1), AT(2));
    aclmdlExecuteAsync(model, AT(1), AT(2), stream);
    char type[] = "Add";
    aclopExecuteV2(type, SOME_OPERANDS, stream);
    aclopExecuteV2(type, SOME_OPERANDS, stream);
    memcpy(type, "Mul", sizeof(type));
    aclopCompileAndExecute(type, SOME_OPERANDS, 1, 0, NULL, stream);
    aclopExecuteV2(NULL, SOME_OPERANDS, stream);
    aclopCast(AT(1), AT(2), AT(3), AT(4), 1, stream);
    void *handle = NULL;
    aclopCreateHandle("Conv2D", 2, AT(1), 1, AT(2), AT(3), &handle);
    aclopExecWithHandle(handle, 2, AT(1), 1, AT(2), stream);
    aclopDestroyHandle(handle);
    aclopExecWithHandle(handle, 2, AT(1), 1, AT(2), stream);
}

static void collectives(void)
{
    enum { INT16 = 1, FP32 = 4 };
    void *comm = AT(7);
    HcclAllReduce(AT(1), AT(2), 101, FP32, 0, comm, stream);
    HcclReduceScatter(AT(1), AT(2), 102, FP32, 0, comm, stream);
    HcclReduce(AT(1), AT(2), 103, FP32, 0, 5, comm, stream);
    HcclScatter(AT(1), AT(2), 104, FP32, 5, comm, stream);
    HcclAllGather(AT(1), AT(2), 105, FP32, comm, stream);
    HcclBroadcast(AT(1), 106, FP32, 5, comm, stream);
    HcclSend(AT(1), 107, FP32, 5, comm, stream);
    HcclRecv(AT(1), 108, FP32, 5, comm, stream);
    HcclAlltoAll(AT(1), 109, FP32, AT(2), 7, INT16, comm, stream);
    HcclAlltoAllV(AT(1), AT(2), AT(3), FP32, AT(4), AT(5), AT(6), FP32, comm, stream);
    struct hccl_item items[] = {{0, AT(1), 100, FP32, 5}, {1, AT(2), 30, INT16, 6}};
    HcclBatchSendRecv(items, 2, comm, stream);
    HcclBatchSendRecv(AT(1), 2, NULL, stream);
    HcclBarrier(comm, stream);
    HcclAllGatherV(AT(1), 110, AT(2), AT(3), AT(4), FP32, comm, stream);
    HcclReduceScatterV(AT(1), AT(2), AT(3), AT(4), 111, FP32, 0, comm, stream);
}

static void types(void)
{
    for (int type = -1; type < 19; type++)
        HcclSend(AT(1), 1, type, 5, AT(7), stream);
}

static void *worker(void *context)
{
    int32_t device = 0;
    aclrtSynchronizeDevice();
    aclrtSetCurrentContext(context);
    aclrtSynchronizeDevice();
    aclrtSetCurrentContext(AT(1));
    aclrtSynchronizeDevice();
    aclrtGetDevice(&device);
    aclrtSynchronizeDevice();
    return NULL;
}

static void places(void)
{
    void *by_default = NULL;
    void *context = NULL;
    aclrtGetCurrentContext(&by_default);
    aclrtSetDevice(2);
    aclrtSetDevice(99);
    aclrtSynchronizeStream(NULL);
    aclrtCreateContext(&context, 4);
    aclrtRecordEvent(AT(1), stream);
    aclrtDestroyStream(stream);
    aclrtCreateStream(&stream);
    aclrtSynchronizeStream(stream);
    pthread_t thread;
    if (pthread_create(&thread, NULL, worker, by_default) == 0)
        pthread_join(thread, NULL);
    aclrtDestroyContext(context);
}

static void capture(void)
{
    void *graph = NULL;
    aclmdlRICaptureBegin(stream, 0);
    aclrtLaunchKernel(AT(1), 8, NULL, 0, stream);
    aclmdlRICaptureEnd(stream, &graph);
    aclmdlRIExecuteAsync(graph, stream);
    aclrtLaunchKernel(AT(1), 8, NULL, 0, stream);
}

/* As PyTorch finds them. */
static void aclnn(void)
{
    void *library = dlopen(getenv("OPERATORS"), RTLD_LAZY);
    int (*init)(const char *) = dlsym(library, "aclnnInit");
    int (*plan)(long, long, long, long, long, long, long, double, long) =
        dlsym(library, "aclnnAddGetWorkspaceSize");
    int (*add)(void *, uint64_t, void *, void *) = dlsym(library, "aclnnAdd");
    int (*add_v2)(void *, uint64_t, void *, void *) = dlsym(library, "aclnnAddV2");
    printf("%d\n", add == dlsym(library, "aclnnAdd") && !dlsym(library, "aclnnAbsent"));
    init(NULL);
    plan(1, 2, 3, 4, 5, 6, 7, 8.0, 9);
    plan(0, 2, 3, 4, 5, 6, 7, 8.0, 9);
    add(AT(1), 64, NULL, stream);
    add(AT(1), 64, AT(2), stream);
    add_v2(AT(1), 64, AT(2), NULL);
    aclmdlRICaptureTaskUpdateBegin(stream, AT(3));
    add(AT(1), 64, AT(2), stream);
    aclmdlRICaptureTaskUpdateEnd(stream);
    add(AT(1), 64, AT(2), stream);
}

static void newer(void)
{
    aclrtMemcpyAsyncWithCondition(AT(1), 999, AT(2), 30, 2, stream);
    aclrtSynchronizeDeviceWithTimeout(-1);
}

static void others(void)
{
    puts(aclrtGetSocName());
    aclrtFromTheFuture(1, 2, 3, 4, 5, 6, 7, 8, 9);
    HcclFromTheFuture(1);
}

int main(int count, char **arguments)
{
    const char *names[] = {"memory", "kernels", "operators", "collectives", "types",
                           "places", "capture", "others",    "aclnn",       "newer"};
    void (*const parts[])(void) = {memory, kernels, operators, collectives, types,
                                   places, capture, others,    aclnn,       newer};
    aclInit(NULL);
    aclrtSetDevice(2);
    aclrtCreateStream(&stream);
    for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++)
        if (strcmp(arguments[1], names[i]) == 0)
            parts[i]();
    return aclFinalize();
}
