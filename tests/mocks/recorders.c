/* Level Zero's, Ascend's and OpenCL's functions that record work. They only give out handles. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef uint64_t word;

static word fresh(void)
{
    static word last = 0x100000000;
    return last += 0x100000;
}

/* It writes a new handle through this argument, counted from 1. */
#define GIVES(name, at)                                                                            \
    int name(word *a, word *b, word *c, word *d, word *e)                                          \
    {                                                                                              \
        word *out = (word *[]){NULL, a, b, c, d, e}[at];                                           \
        if (out)                                                                                   \
            *out = fresh();                                                                        \
        return 0;                                                                                  \
    }
#define TAKES(name) GIVES(name, 0)
#define RETURNS(name)                                                                              \
    word name(void)                                                                                \
    {                                                                                              \
        return fresh();                                                                            \
    }

#if defined(LEVEL_ZERO)
GIVES(zeKernelCreate, 3)
GIVES(zeCommandQueueCreate, 4)
GIVES(zeCommandListCreate, 4)
GIVES(zeCommandListCreateImmediate, 4)
GIVES(zeCommandListCreateCloneExp, 2)
GIVES(zeCommandListGetNextCommandIdWithKernelsExp, 5)
TAKES(zeCommandListUpdateMutableCommandKernelsExp)
TAKES(zeCommandListReset)
TAKES(zeCommandListDestroy)
TAKES(zeCommandListAppendMemoryCopy)
TAKES(zeCommandListAppendMemoryFill)
TAKES(zeCommandListAppendMemAdvise)
TAKES(zeCommandListAppendBarrier)
TAKES(zeCommandListAppendSignalEvent)
TAKES(zeCommandListAppendWaitOnEvents)
TAKES(zeCommandQueueExecuteCommandLists)
TAKES(zeCommandListImmediateAppendCommandListsExp)
TAKES(zeCommandListBeginGraphCaptureExp)
TAKES(zeCommandListBeginGraphCaptureExt)
TAKES(zeCommandListBeginCaptureIntoGraphExt)
GIVES(zeCommandListGetGraphExt, 2)
TAKES(zeGraphPauseCaptureExt)
TAKES(zeGraphResumeCaptureExt)
GIVES(zeCommandListEndGraphCaptureExp, 2)
GIVES(zeCommandListEndGraphCaptureExt, 3)
GIVES(zeCommandListInstantiateGraphExp, 2)
GIVES(zeGraphInstantiateExt, 3)
TAKES(zeCommandListAppendGraphExp)
TAKES(zeCommandListAppendGraphExt)
TAKES(zeGraphDestroyExp)
TAKES(zeGraphDestroyExt)
TAKES(zeExecutableGraphDestroyExp)
TAKES(zeExecutableGraphDestroyExt)

int zeCommandListAppendLaunchKernel(word list, word kernel, word groups)
{
    return groups ? 0 : 0x78000007;
}

int zeCommandQueueSynchronize(word queue, word nanoseconds)
{
    return nanosleep(&(struct timespec){0, (long)nanoseconds}, NULL);
}
#elif defined(ASCEND)
TAKES(aclmdlRICaptureBegin)
TAKES(aclmdlRICaptureToModelRIBegin)
GIVES(aclmdlRICaptureEnd, 2)
TAKES(aclmdlRICaptureTaskGrpBegin)
GIVES(aclmdlRICaptureTaskGrpEnd, 2)
TAKES(aclmdlRICaptureTaskUpdateBegin)
TAKES(aclmdlRICaptureTaskUpdateEnd)
TAKES(aclmdlRIAddCondTask)
TAKES(aclmdlRIExecute)
TAKES(aclmdlRIExecuteAsync)
TAKES(aclmdlRIDestroy)
TAKES(aclrtRecordEvent)
TAKES(aclrtStreamWaitEvent)
TAKES(aclrtLaunchKernel)
TAKES(aclrtMemcpyAsync)
TAKES(HcclAllReduce)
#elif defined(OPERATORS)
int aclrtLaunchKernel(word kernel, word blocks, word arguments, word size, word stream);

TAKES(aclnnAddGetWorkspaceSize)
TAKES(aclnnMulGetWorkspaceSize)
TAKES(aclnnMul)

int aclnnAdd(word workspace, word size, word plan, word stream)
{
    return aclrtLaunchKernel(8, 1, 0, 0, stream) + aclrtLaunchKernel(8, 1, 0, 0, stream);
}
#else
RETURNS(clCreateCommandQueue)
RETURNS(clCreateKernel)
RETURNS(clSVMAlloc)
RETURNS(clCreateCommandBufferKHR)
RETURNS(clRemapCommandBufferKHR)
TAKES(clCommandNDRangeKernelKHR)
TAKES(clCommandCopyBufferKHR)
TAKES(clCommandSVMMemcpyKHR)
TAKES(clCommandSVMMemFillKHR)
TAKES(clUpdateMutableCommandsKHR)
TAKES(clEnqueueCommandBufferKHR)
TAKES(clReleaseCommandBufferKHR)
GIVES(clGetCommandQueueInfo, 4)

/* MOCK_PATCH is the last number of the extension's version. */
int clGetDeviceInfo(word device, uint32_t name, size_t size, void *value, size_t *needed)
{
    const char *patch = getenv("MOCK_PATCH");
    if (name != 0x1060 || !patch)
        return -30;
    struct {
        uint32_t version;
        char name[64];
    } all[] = {{9 << 12 | (uint32_t)(*patch - '0'), "cl_khr_command_buffer"},
               {9 << 12, "cl_khr_command_buffer_mutable_dispatch"}};
    if (value)
        memcpy(value, all, sizeof(all));
    if (needed)
        *needed = sizeof(all);
    return 0;
}
#endif
