/* The mock Ascend runtime's functions. Enumerations are ints, and handles plain pointers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MOCK_BAD_DEVICE = 107001, MOCK_BAD_ARGUMENT = 100000 };

struct hccl_item {
    int is_receive;
    void *buffer;
    uint64_t count;
    int type;
    uint32_t peer;
};

#define OPERANDS                                                                                   \
    int inputs, void *in_shapes, void *in, int outputs, void *out_shapes, void *out,               \
        void *attributes

#define BATCH                                                                                      \
    void **to, size_t *rooms, void **from, size_t *sizes, size_t count, void *attributes,          \
        size_t *firsts, size_t attribute_count

int aclInit(const char *path);
int aclFinalize(void);
int aclrtSetDevice(int32_t device);
int aclrtGetDevice(int32_t *device);
int aclrtCreateContext(void **context, int32_t device);
int aclrtDestroyContext(void *context);
int aclrtSetCurrentContext(void *context);
int aclrtGetCurrentContext(void **context);
int aclrtCreateStream(void **stream);
int aclrtDestroyStream(void *stream);
int aclrtSynchronizeStream(void *stream);
int aclrtSynchronizeDevice(void);
int aclrtRecordEvent(void *event, void *stream);
const char *aclrtGetSocName(void);

int aclrtMalloc(void **pointer, size_t size, int policy);
int aclrtMallocHost(void **pointer, size_t size);
int aclrtFree(void *pointer);
int aclrtFreeHost(void *pointer);
int aclrtMapMem(void *address, size_t size, size_t offset, void *memory, uint64_t flags);
int aclrtUnmapMem(void *address);
int aclrtMemcpy(void *to, size_t room, const void *from, size_t size, int kind);
int aclrtMemcpyAsync(void *to, size_t room, const void *from, size_t size, int kind, void *stream);
int aclrtMemcpy2d(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                  size_t height, int kind);
int aclrtMemcpy2dAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                       size_t height, int kind, void *stream);
int aclrtMemcpyBatch(BATCH, size_t *failed);
int aclrtMemcpyBatchV2(BATCH);
int aclrtMemcpyBatchAsync(BATCH, size_t *failed, void *stream);
int aclrtMemcpyBatchAsyncV2(BATCH, void *stream);
int aclrtMemset(void *to, size_t room, int32_t value, size_t size);
int aclrtMemsetAsync(void *to, size_t room, int32_t value, size_t size, void *stream);

int aclrtBinaryLoad(void *image, void **binary);
int aclrtBinaryUnLoad(void *binary);
int aclrtBinaryGetFunction(void *binary, const char *name, void **kernel);
int aclrtLaunchKernel(void *kernel, uint32_t blocks, void *data, size_t size, void *stream);
int aclrtLaunchKernelV2(void *kernel, uint32_t blocks, void *data, size_t size, void *config,
                        void *stream);
int aclrtLaunchKernelWithConfig(void *kernel, uint32_t blocks, void *stream, void *config,
                                void *data, void *reserved);
int aclrtLaunchKernelWithHostArgs(void *kernel, uint32_t blocks, void *stream, void *config,
                                  void *data, size_t size, void *places, size_t place_count);

int aclmdlLoadFromFile(const char *path, uint32_t *model);
int aclmdlExecute(uint32_t model, void *in, void *out);
int aclmdlExecuteAsync(uint32_t model, void *in, void *out, void *stream);
int aclmdlRICaptureBegin(void *stream, int mode);
int aclmdlRICaptureEnd(void *stream, void **graph);
int aclmdlRICaptureTaskUpdateBegin(void *stream, void *tasks);
int aclmdlRICaptureTaskUpdateEnd(void *stream);
int aclrtMemcpyAsyncWithCondition(void *to, size_t room, const void *from, size_t size, int kind,
                                  void *stream);
int aclrtSynchronizeDeviceWithTimeout(int32_t timeout);
int aclmdlRIExecuteAsync(void *graph, void *stream);
int aclopExecuteV2(const char *type, OPERANDS, void *stream);
int aclopCompileAndExecute(const char *type, OPERANDS, int engine, int flag, const char *path,
                           void *stream);
int aclopCast(void *in_shape, void *in, void *out_shape, void *out, uint8_t cut, void *stream);
int aclopCreateHandle(const char *type, int inputs, void *in_shapes, int outputs, void *out_shapes,
                      void *attributes, void **handle);
int aclopExecWithHandle(void *handle, int inputs, void *in, int outputs, void *out, void *stream);
void aclopDestroyHandle(void *handle);

int HcclAllReduce(void *in, void *out, uint64_t count, int type, int op, void *comm, void *stream);
int HcclReduceScatter(void *in, void *out, uint64_t count, int type, int op, void *comm,
                      void *stream);
int HcclReduce(void *in, void *out, uint64_t count, int type, int op, uint32_t root, void *comm,
               void *stream);
int HcclScatter(void *in, void *out, uint64_t count, int type, uint32_t root, void *comm,
                void *stream);
int HcclAllGather(void *in, void *out, uint64_t count, int type, void *comm, void *stream);
int HcclBroadcast(void *data, uint64_t count, int type, uint32_t root, void *comm, void *stream);
int HcclSend(void *data, uint64_t count, int type, uint32_t peer, void *comm, void *stream);
int HcclRecv(void *data, uint64_t count, int type, uint32_t peer, void *comm, void *stream);
int HcclAlltoAll(void *in, uint64_t in_count, int in_type, void *out, uint64_t out_count,
                 int out_type, void *comm, void *stream);
int HcclAlltoAllV(void *in, void *in_counts, void *in_offsets, int in_type, void *out,
                  void *out_counts, void *out_offsets, int out_type, void *comm, void *stream);
int HcclBatchSendRecv(struct hccl_item *items, uint32_t count, void *comm, void *stream);
int HcclAllGatherV(void *in, uint64_t count, void *out, void *counts, void *offsets, int type,
                   void *comm, void *stream);
int HcclReduceScatterV(void *in, void *counts, void *offsets, void *out, uint64_t count, int type,
                       int op, void *comm, void *stream);
int HcclBarrier(void *comm, void *stream);

/* Newer than any table. */
int aclrtFromTheFuture(long a, long b, long c, long d, long e, long f, long g, long h, long i);
int HcclFromTheFuture(long a);
