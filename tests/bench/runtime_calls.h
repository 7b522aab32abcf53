/* The same few operations in each runtime's own calls. Define RUNTIME_ and its name. */
#pragma once

#include <dlfcn.h>
#include <stdint.h>

typedef uint64_t word;

#define AT(variable) ((word)(&(variable)))
#define CALL(name, ...) CALL_PADDED(name, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
#define CALL_PADDED(name, a, b, c, d, e, f, g, h, i, j, k, ...)                                    \
    ({                                                                                             \
        static word (*function)(word, word, word, word, word, word, word, word, word, word, word); \
        if (!function)                                                                             \
            function = dlsym(RTLD_DEFAULT, #name);                                                 \
        function(a, b, c, d, e, f, g, h, i, j, k);                                                 \
    })

/*
 * STREAM, KERNEL and MEMORY set `made`. Each kernel has a module of its own, which is also how
 * a compiler at run time makes them. Copies leave their direction to the addresses.
 */
static word device, context;
static char host[64];

#define ONE_BY_ONE (1 | 1UL << 32)

/* clang-format off */
#if defined(RUNTIME_opencl)
#define BEGIN() CALL(clGetDeviceIDs, 0, 0, 1, AT(device)), context = CALL(clCreateContext, 0, 1, AT(device))
#define STREAM(made) made = CALL(clCreateCommandQueue, context, device)
#define STREAM_END(stream) CALL(clReleaseCommandQueue, stream)
#define WAIT(stream) CALL(clFinish, stream)
#define KERNEL(made, module, name) made = CALL(clCreateKernel, module, name)
#define KERNEL_END(kernel, module) CALL(clReleaseKernel, kernel)
#define LAUNCH(stream, kernel, size) CALL(clEnqueueNDRangeKernel, stream, kernel, 1, 0, AT(size))
#define MEMORY(made) made = CALL(clCreateBuffer, context, 0, 4096)
#define MEMORY_END(memory) CALL(clReleaseMemObject, memory)
#define COPY(stream, memory, size) CALL(clEnqueueWriteBuffer, stream, memory, 0, 0, size, AT(host))

#elif defined(RUNTIME_cuda_driver) || defined(RUNTIME_nccl)
#define BEGIN() CALL(cuDevicePrimaryCtxRetain, AT(context)), CALL(cuCtxSetCurrent, context)
#define STREAM(made) CALL(cuStreamCreate, AT(made))
#define STREAM_END(stream) CALL(cuStreamDestroy_v2, stream)
#define WAIT(stream) CALL(cuStreamSynchronize, stream)
#define KERNEL(made, module, name) CALL(cuModuleGetFunction, AT(made), module, name)
#define KERNEL_END(kernel, module) CALL(cuModuleUnload, module)
#define MEMORY(made) CALL(cuMemAlloc_v2, AT(made), 4096)
#define MEMORY_END(memory) CALL(cuMemFree_v2, memory)
#ifdef RUNTIME_nccl
#define LAUNCH(stream, kernel, size) CALL(ncclAllReduce, 0, 0, size, 7, 0, 0, stream)
#define COPY(stream, memory, size) CALL(ncclSend, memory, size, 7, 0, 0, stream)
#else
#define LAUNCH(stream, kernel, size) CALL(cuLaunchKernel, kernel, size, 1, 1, 64, 1, 1, 0, stream)
#define COPY(stream, memory, size) CALL(cuMemcpyAsync, memory, AT(host), size, stream)
#endif

#elif defined(RUNTIME_cuda) || defined(RUNTIME_hip)
#ifdef RUNTIME_cuda
#define API(start, name, ...) CALL(start##cuda##name, __VA_ARGS__)
#else
#define API(start, name, ...) CALL(start##hip##name, __VA_ARGS__)
#endif
#define BEGIN() API(, SetDevice, 0)
#define STREAM(made) API(, StreamCreate, AT(made))
#define STREAM_END(stream) API(, StreamDestroy, stream)
#define WAIT(stream) API(, StreamSynchronize, stream)
#define KERNEL(made, module, name) made = (module) + 16, API(__, RegisterFunction, module, made, name, name)
#define KERNEL_END(kernel, module) API(__, UnregisterFatBinary, module)
#define LAUNCH(stream, kernel, size) API(, LaunchKernel, kernel, (size) | 1UL << 32, 1, ONE_BY_ONE, 1, 0, 0, stream)
#define MEMORY(made) API(, Malloc, AT(made), 4096)
#define MEMORY_END(memory) API(, Free, memory)
#define COPY(stream, memory, size) API(, MemcpyAsync, memory, AT(host), size, 4, stream)

#elif defined(RUNTIME_ascend)
#define BEGIN() CALL(aclrtSetDevice, 0)
#define STREAM(made) CALL(aclrtCreateStream, AT(made))
#define STREAM_END(stream) CALL(aclrtDestroyStream, stream)
#define WAIT(stream) CALL(aclrtSynchronizeStream, stream)
#define KERNEL(made, module, name) CALL(aclrtBinaryGetFunction, module, name, AT(made))
#define KERNEL_END(kernel, module) CALL(aclrtBinaryUnLoad, module)
#define LAUNCH(stream, kernel, size) CALL(aclrtLaunchKernel, kernel, size, 0, 0, stream)
#define MEMORY(made) CALL(aclrtMalloc, AT(made), 4096)
#define MEMORY_END(memory) CALL(aclrtFree, memory)
#define COPY(stream, memory, size) CALL(aclrtMemcpyAsync, memory, 4096, AT(host), size, 4, stream)

#elif defined(RUNTIME_level_zero)
#define BEGIN() CALL(zeDeviceGet, 0, AT((int){1}), AT(device))
#define STREAM(made) CALL(zeCommandListCreateImmediate, context, device, 0, AT(made))
#define STREAM_END(stream) CALL(zeCommandListDestroy, stream)
#define WAIT(stream) CALL(zeCommandListHostSynchronize, stream)
#define KERNEL(made, module, name) CALL(zeKernelCreate, module, AT(((word[4]){[3] = name})), AT(made)), CALL(zeKernelSetGroupSize, made, 64, 1, 1)
#define KERNEL_END(kernel, module) CALL(zeKernelDestroy, kernel)
#define LAUNCH(stream, kernel, size) CALL(zeCommandListAppendLaunchKernel, stream, kernel, AT(((word[2]){(size) | 1UL << 32, 1})))
#define MEMORY(made) CALL(zeMemAllocDevice, context, 0, 4096, 0, device, AT(made))
#define MEMORY_END(memory) CALL(zeMemFree, context, memory)
#define COPY(stream, memory, size) CALL(zeCommandListAppendMemoryCopy, stream, memory, AT(host), size)

#else /* CM, whose queues last as long as their device and are not waited for */
#define BEGIN() CALL(CreateCmDevice, AT(device))
#define STREAM(made) CALL(_ZN11CmDevice_RT11CreateQueueERP7CmQueue, device, AT(made))
#define STREAM_END(stream) (void)0
#define WAIT(stream) (void)0
#define KERNEL(made, module, name) CALL(_ZN11CmDevice_RT12CreateKernelEP9CmProgramPKcRP8CmKernelS3_, device, module, name, AT(made))
#define KERNEL_END(kernel, module) CALL(_ZN11CmDevice_RT13DestroyKernelERP8CmKernel, device, AT(kernel))
#define LAUNCH(stream, kernel, size) CALL(_ZN10CmQueue_RT7EnqueueEP6CmTaskRP7CmEventPK13CmThreadSpace, stream, kernel, 0, size)
#define MEMORY(made) CALL(_ZN11CmDevice_RT15CreateSurface2DEjj13_VA_CM_FORMATRP11CmSurface2D, device, 32, 32, 21, AT(made))
#define MEMORY_END(memory) CALL(_ZN11CmDevice_RT14DestroySurfaceERP11CmSurface2D, device, AT(memory))
#define COPY(stream, memory, size) CALL(_ZN10CmQueue_RT19EnqueueCopyCPUToGPUEP11CmSurface2DPKhRP7CmEvent, stream, memory, AT(host), size)
#endif
/* clang-format on */
