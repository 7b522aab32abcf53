/* A mock of AscendCL that prints what it is given. Its addresses are made up, and reused. */
#include "tests/mocks/ascend.h"

#include "tests/mocks/log_arguments.h"

#define OPERAND_NAMES inputs, in_shapes, in, outputs, out_shapes, out, attributes
#define BATCH_VALUES *to, *rooms, *from, *sizes, count, attributes, firsts, attribute_count

static _Thread_local int32_t current = 6;
static void *freed_stream;

static void *next(size_t size)
{
    static uintptr_t address = 0x100000;
    address += size;
    return (void *)(address - size);
}

const char *aclrtGetSocName(void)
{
    return "mock";
}

int aclInit(const char *path)
{
    return LOG(0);
}

int aclFinalize(void)
{
    return LOG(0);
}

int aclrtSetDevice(int32_t device)
{
    LOG(device);
    if (device > 7)
        return MOCK_BAD_DEVICE;
    current = device;
    return 0;
}

int aclrtGetDevice(int32_t *device)
{
    LOG(0);
    *device = current;
    return 0;
}

int aclrtCreateContext(void **context, int32_t device)
{
    LOG(device);
    *context = (void *)0xc100;
    current = device;
    return 0;
}

int aclrtDestroyContext(void *context)
{
    return LOG(context);
}

int aclrtSetCurrentContext(void *context)
{
    return LOG(context);
}

int aclrtGetCurrentContext(void **context)
{
    LOG(0);
    *context = (void *)0xc200;
    return 0;
}

int aclrtCreateStream(void **stream)
{
    LOG(0);
    *stream = freed_stream ? freed_stream : next(0x100);
    freed_stream = NULL;
    return 0;
}

int aclrtDestroyStream(void *stream)
{
    LOG(stream);
    freed_stream = stream;
    return 0;
}

int aclrtSynchronizeStream(void *stream)
{
    return LOG(stream);
}

int aclrtSynchronizeDevice(void)
{
    return LOG(0);
}

int aclrtRecordEvent(void *event, void *stream)
{
    return LOG(event, stream);
}

int aclrtMalloc(void **pointer, size_t size, int policy)
{
    LOG(size, policy);
    *pointer = next(size);
    return 0;
}

int aclrtMallocHost(void **pointer, size_t size)
{
    LOG(size);
    *pointer = next(size);
    return 0;
}

int aclrtFree(void *pointer)
{
    return LOG(pointer);
}

int aclrtFreeHost(void *pointer)
{
    return LOG(pointer);
}

int aclrtMapMem(void *address, size_t size, size_t offset, void *memory, uint64_t flags)
{
    return LOG(address, size, offset, memory, flags);
}

int aclrtUnmapMem(void *address)
{
    return LOG(address);
}

int aclrtMemcpy(void *to, size_t room, const void *from, size_t size, int kind)
{
    LOG(to, room, from, size, kind);
    if (size > room)
        return MOCK_BAD_ARGUMENT;
    return 0;
}

int aclrtMemcpyAsync(void *to, size_t room, const void *from, size_t size, int kind, void *stream)
{
    return LOG(to, room, from, size, kind, stream);
}

int aclrtMemcpy2d(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                  size_t height, int kind)
{
    return LOG(to, to_pitch, from, from_pitch, width, height, kind);
}

int aclrtMemcpy2dAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                       size_t height, int kind, void *stream)
{
    return LOG(to, to_pitch, from, from_pitch, width, height, kind, stream);
}

int aclrtMemcpyBatch(BATCH, size_t *failed)
{
    return LOG(BATCH_VALUES, failed);
}

int aclrtMemcpyBatchV2(BATCH)
{
    return LOG(BATCH_VALUES);
}

int aclrtMemcpyBatchAsync(BATCH, size_t *failed, void *stream)
{
    return LOG(BATCH_VALUES, failed, stream);
}

int aclrtMemcpyBatchAsyncV2(BATCH, void *stream)
{
    return LOG(BATCH_VALUES, stream);
}

int aclrtMemset(void *to, size_t room, int32_t value, size_t size)
{
    return LOG(to, room, value, size);
}

int aclrtMemsetAsync(void *to, size_t room, int32_t value, size_t size, void *stream)
{
    return LOG(to, room, value, size, stream);
}

int aclrtBinaryLoad(void *image, void **binary)
{
    LOG(image);
    *binary = (void *)0xb000;
    return 0;
}

int aclrtBinaryUnLoad(void *binary)
{
    return LOG(binary);
}

int aclrtBinaryGetFunction(void *binary, const char *name, void **kernel)
{
    LOG(binary);
    *kernel = (void *)0xf000;
    return 0;
}

int aclrtLaunchKernel(void *kernel, uint32_t blocks, void *data, size_t size, void *stream)
{
    return LOG(kernel, blocks, data, size, stream);
}

int aclrtLaunchKernelV2(void *kernel, uint32_t blocks, void *data, size_t size, void *config,
                        void *stream)
{
    return LOG(kernel, blocks, data, size, config, stream);
}

int aclrtLaunchKernelWithConfig(void *kernel, uint32_t blocks, void *stream, void *config,
                                void *data, void *reserved)
{
    return LOG(kernel, blocks, stream, config, data, reserved);
}

int aclrtLaunchKernelWithHostArgs(void *kernel, uint32_t blocks, void *stream, void *config,
                                  void *data, size_t size, void *places, size_t place_count)
{
    return LOG(kernel, blocks, stream, config, data, size, places, place_count);
}

int aclmdlLoadFromFile(const char *path, uint32_t *model)
{
    LOG(0);
    *model = 3;
    return 0;
}

int aclmdlExecute(uint32_t model, void *in, void *out)
{
    return LOG(model, in, out);
}

int aclmdlExecuteAsync(uint32_t model, void *in, void *out, void *stream)
{
    return LOG(model, in, out, stream);
}

int aclopExecuteV2(const char *type, OPERANDS, void *stream)
{
    LOG(OPERAND_NAMES, stream);
    if (!type)
        return MOCK_BAD_ARGUMENT;
    return 0;
}

int aclopCompileAndExecute(const char *type, OPERANDS, int engine, int flag, const char *path,
                           void *stream)
{
    return LOG(OPERAND_NAMES, engine, flag, stream);
}

int aclopCast(void *in_shape, void *in, void *out_shape, void *out, uint8_t cut, void *stream)
{
    return LOG(in_shape, in, out_shape, out, cut, stream);
}

int aclopCreateHandle(const char *type, int inputs, void *in_shapes, int outputs, void *out_shapes,
                      void *attributes, void **handle)
{
    LOG(inputs, in_shapes, outputs, out_shapes, attributes);
    *handle = (void *)0xa000;
    return 0;
}

int aclopExecWithHandle(void *handle, int inputs, void *in, int outputs, void *out, void *stream)
{
    return LOG(handle, inputs, in, outputs, out, stream);
}

void aclopDestroyHandle(void *handle)
{
    LOG(handle);
}

int aclrtFromTheFuture(long a, long b, long c, long d, long e, long f, long g, long h, long i)
{
    return LOG(a, b, c, d, e, f, g, h, i);
}

int aclmdlRICaptureBegin(void *stream, int mode)
{
    return LOG(stream, mode);
}

int aclmdlRICaptureEnd(void *stream, void **graph)
{
    *graph = (void *)0x9000;
    return LOG(stream);
}

int aclmdlRIExecuteAsync(void *graph, void *stream)
{
    return LOG(graph, stream);
}

int aclmdlRICaptureTaskUpdateBegin(void *stream, void *tasks)
{
    return LOG(stream, tasks);
}

int aclmdlRICaptureTaskUpdateEnd(void *stream)
{
    return LOG(stream);
}

int aclrtMemcpyAsyncWithCondition(void *to, size_t room, const void *from, size_t size, int kind,
                                  void *stream)
{
    return LOG(to, room, from, size, kind, stream);
}

int aclrtSynchronizeDeviceWithTimeout(int32_t timeout)
{
    return LOG(timeout);
}
