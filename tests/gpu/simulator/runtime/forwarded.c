/* The runtime's functions that are the driver's under another name. */
/* lint: -I$CUDA/include */
#include "tests/gpu/simulator/runtime/runtime.h"

#define FORWARD(name, parameters, function, ...)                                                   \
    cudaError_t name parameters                                                                    \
    {                                                                                              \
        return CALL_NAMED(function, #function, __VA_ARGS__);                                       \
    }

/* clang-format off */
FORWARD(cudaDeviceSynchronize, (void), cuCtxSynchronize, )
FORWARD(cudaDeviceCanAccessPeer, (int *can, int device, int peer),
        cuDeviceCanAccessPeer, can, device, peer)
FORWARD(cudaDeviceGetPCIBusId, (char *text, int size, int device),
        cuDeviceGetPCIBusId, text, size, device)
FORWARD(cudaDeviceGetStreamPriorityRange, (int *least, int *greatest),
        cuCtxGetStreamPriorityRange, least, greatest)

FORWARD(cudaMemGetInfo, (size_t *available, size_t *total), cuMemGetInfo, available, total)
FORWARD(cudaMallocHost, (void **address, size_t bytes), cuMemHostAlloc, address, bytes, 0)
FORWARD(cudaHostAlloc, (void **address, size_t bytes, unsigned flags),
        cuMemHostAlloc, address, bytes, flags)
FORWARD(cudaFreeHost, (void *address), cuMemFreeHost, address)
FORWARD(cudaHostRegister, (void *address, size_t bytes, unsigned flags),
        cuMemHostRegister, address, bytes, flags)
FORWARD(cudaHostUnregister, (void *address), cuMemHostUnregister, address)
FORWARD(cudaMallocAsync, (void **address, size_t bytes, cudaStream_t stream),
        cuMemAllocAsync, (CUdeviceptr *)address, bytes, stream)
FORWARD(cudaFreeAsync, (void *address, cudaStream_t stream),
        cuMemFreeAsync, (CUdeviceptr)address, stream)
FORWARD(cudaMemset, (void *to, int value, size_t bytes), cuMemsetD8, (CUdeviceptr)to, value, bytes)
FORWARD(cudaMemsetAsync, (void *to, int value, size_t bytes, cudaStream_t stream),
        cuMemsetD8Async, (CUdeviceptr)to, value, bytes, stream)

FORWARD(cudaStreamCreate, (cudaStream_t *stream), cuStreamCreate, stream, 0)
FORWARD(cudaStreamCreateWithFlags, (cudaStream_t *stream, unsigned flags),
        cuStreamCreate, stream, flags)
FORWARD(cudaStreamCreateWithPriority, (cudaStream_t *stream, unsigned flags, int priority),
        cuStreamCreateWithPriority, stream, flags, priority)
FORWARD(cudaStreamDestroy, (cudaStream_t stream), cuStreamDestroy, stream)
FORWARD(cudaStreamGetPriority, (cudaStream_t stream, int *priority),
        cuStreamGetPriority, stream, priority)
FORWARD(cudaStreamQuery, (cudaStream_t stream), cuStreamQuery, stream)
FORWARD(cudaStreamSynchronize, (cudaStream_t stream), cuStreamSynchronize, stream)
FORWARD(cudaStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned flags),
        cuStreamWaitEvent, stream, event, flags)
FORWARD(cudaLaunchHostFunc, (cudaStream_t stream, cudaHostFn_t function, void *argument),
        cuLaunchHostFunc, stream, function, argument)

FORWARD(cudaEventCreate, (cudaEvent_t *event), cuEventCreate, event, 0)
FORWARD(cudaEventCreateWithFlags, (cudaEvent_t *event, unsigned flags), cuEventCreate, event, flags)
FORWARD(cudaEventDestroy, (cudaEvent_t event), cuEventDestroy, event)
FORWARD(cudaEventRecord, (cudaEvent_t event, cudaStream_t stream), cuEventRecord, event, stream)
FORWARD(cudaEventRecordWithFlags, (cudaEvent_t event, cudaStream_t stream, unsigned flags),
        cuEventRecordWithFlags, event, stream, flags)
FORWARD(cudaEventQuery, (cudaEvent_t event), cuEventQuery, event)
FORWARD(cudaEventSynchronize, (cudaEvent_t event), cuEventSynchronize, event)
FORWARD(cudaEventElapsedTime, (float *milliseconds, cudaEvent_t first, cudaEvent_t second),
        cuEventElapsedTime, milliseconds, first, second)

FORWARD(cudaStreamBeginCapture, (cudaStream_t stream, enum cudaStreamCaptureMode mode),
        cuStreamBeginCapture, stream, (CUstreamCaptureMode)mode)
FORWARD(cudaStreamEndCapture, (cudaStream_t stream, cudaGraph_t *graph),
        cuStreamEndCapture, stream, graph)
FORWARD(cudaStreamIsCapturing, (cudaStream_t stream, enum cudaStreamCaptureStatus *status),
        cuStreamIsCapturing, stream, (CUstreamCaptureStatus *)status)
FORWARD(cudaThreadExchangeStreamCaptureMode, (enum cudaStreamCaptureMode *mode),
        cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode *)mode)
FORWARD(cudaGraphGetNodes, (cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count),
        cuGraphGetNodes, graph, nodes, count)
FORWARD(cudaGraphNodeGetType, (cudaGraphNode_t node, enum cudaGraphNodeType *type),
        cuGraphNodeGetType, node, (CUgraphNodeType *)type)
FORWARD(cudaGraphCreate, (cudaGraph_t *graph, unsigned flags), cuGraphCreate, graph, flags)
FORWARD(cudaGraphClone, (cudaGraph_t *clone, cudaGraph_t graph), cuGraphClone, clone, graph)
FORWARD(cudaGraphAddChildGraphNode,
        (cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count,
         cudaGraph_t child),
        cuGraphAddChildGraphNode, node, graph, after, count, child)
FORWARD(cudaGraphDestroy, (cudaGraph_t graph), cuGraphDestroy, graph)
FORWARD(cudaGraphInstantiate, (cudaGraphExec_t *made, cudaGraph_t graph, unsigned long long flags),
        cuGraphInstantiateWithFlags, made, graph, flags)
FORWARD(cudaGraphInstantiateWithFlags,
        (cudaGraphExec_t *made, cudaGraph_t graph, unsigned long long flags),
        cuGraphInstantiateWithFlags, made, graph, flags)
FORWARD(cudaGraphExecUpdate,
        (cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo *info),
        cuGraphExecUpdate, executable, graph, (CUgraphExecUpdateResultInfo *)info)
FORWARD(cudaGraphLaunch, (cudaGraphExec_t executable, cudaStream_t stream),
        cuGraphLaunch, executable, stream)
FORWARD(cudaGraphExecDestroy, (cudaGraphExec_t executable), cuGraphExecDestroy, executable)
FORWARD(cudaGraphUpload, (cudaGraphExec_t executable, cudaStream_t stream),
        cuGraphUpload, executable, stream)

#if CUDART_VERSION < 13000
/* BASE_RELEASE resolves these names to their forms with edges. */
#undef cuStreamGetCaptureInfo
#define cuStreamGetCaptureInfo cuStreamGetCaptureInfo_v3
#define cuGraphNodeGetDependencies cuGraphNodeGetDependencies_v2
FORWARD(cudaStreamGetCaptureInfo_v2,
        (cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id,
         cudaGraph_t *graph, const cudaGraphNode_t **nodes, size_t *count),
        cuStreamGetCaptureInfo, stream, (CUstreamCaptureStatus *)status, (cuuint64_t *)id, graph,
        nodes, NULL, count)
FORWARD(cudaGraphNodeGetDependencies, (cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count),
        cuGraphNodeGetDependencies, node, nodes, NULL, count)
#endif
/* clang-format on */
