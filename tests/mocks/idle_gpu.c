/*
 * A CUDA driver that does nothing, for measuring acceltap's own time and memory. With -DCUPTI it is
 * instead a CUPTI that writes each record at once. Both are for one thread and one graph.
 */
/* lint: -I$CUDA/include */
#include <cuda.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

#define SUCCEEDS(name)                                                                             \
    int succeeds_##name(void) __asm__(#name);                                                      \
    int succeeds_##name(void)                                                                      \
    {                                                                                              \
        return 0;                                                                                  \
    }

/* A kernel's handle is its name. */
extern void (*idle_tracer)(const char *const *kernels, size_t count, bool is_graph);

#ifndef CUPTI

enum { NODE_LIMIT = 4096 };

void (*idle_tracer)(const char *const *kernels, size_t count, bool is_graph);

static const char *nodes[NODE_LIMIT];
static size_t node_count;

CUresult cuDriverGetVersion(int *release)
{
    *release = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    *context = (CUcontext)nodes;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
    return cuCtxGetCurrent(context);
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    static uintptr_t count;
    *event = (CUevent)++count;
    return CUDA_SUCCESS;
}

int elapsed(float *milliseconds) __asm__("cuEventElapsedTime");
int elapsed(float *milliseconds)
{
    *milliseconds = 0;
    return 0;
}

CUresult cuModuleGetFunction(CUfunction *kernel, CUmodule module, const char *name)
{
    *kernel = (CUfunction)strdup(name);
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned x, unsigned y, unsigned z, unsigned width,
                        unsigned height, unsigned depth, unsigned shared_bytes, CUstream stream,
                        void **arguments, void **extra)
{
    if (idle_tracer)
        idle_tracer(&(const char *){(const char *)kernel}, 1, false);
    return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS *parameters)
{
    *node = (CUgraphNode)&nodes[node_count];
    nodes[node_count++] = (const char *)parameters->func;
    return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *found, size_t *count)
{
    for (*count = 0; *count < node_count; ++*count)
        if (found)
            found[*count] = (CUgraphNode)&nodes[*count];
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type)
{
    *type = CU_GRAPH_NODE_TYPE_KERNEL;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                     unsigned long long flags)
{
    *executable = (CUgraphExec)nodes;
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream)
{
    if (idle_tracer)
        idle_tracer(nodes, node_count, true);
    return CUDA_SUCCESS;
}

SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuCtxSynchronize)
SUCCEEDS(cuEventDestroy_v2)
SUCCEEDS(cuEventRecord)

#else

#include <cupti.h>

static CUpti_CallbackFunc on_call;
static CUpti_BuffersCallbackRequestFunc on_request;
static CUpti_BuffersCallbackCompleteFunc on_return;
static uint8_t *buffer;
static size_t size;
static size_t used;

static uint64_t device_ns;

CUptiResult cuptiGetTimestamp(uint64_t *ns)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    *ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    if (buffer)
        on_return(NULL, 0, buffer, size, used);
    buffer = NULL;
    size = used = 0;
    return CUPTI_SUCCESS;
}

/* Kernels take 1 to 33 us, with gaps of up to 1 us. So the device falls ever further behind. */
static void trace(const char *const *kernels, size_t count, bool is_graph)
{
    static CUpti_CallbackData call;
    static uint32_t random;
    call.correlationId += 7;
    call.callbackSite = CUPTI_API_ENTER;
    on_call(NULL, CUPTI_CB_DOMAIN_DRIVER_API, 1, &call);
    for (size_t i = 0; i < count; i++) {
        if (used + sizeof(CUpti_ActivityKernel9) > size) {
            cuptiActivityFlushAll(0);
            on_request(&buffer, &size, &(size_t){0});
        }
        CUpti_ActivityKernel9 *record = (void *)(buffer + used);
        used += sizeof(*record);
        random = random * 1664525 + 1013904223;
        record->kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
        record->start = device_ns + (random >> 22);
        record->end = device_ns = record->start + 1000 + (random >> 7 & 0x7fff);
        record->correlationId = call.correlationId;
        record->name = kernels[i];
        record->graphNodeId = is_graph ? (uint64_t)1 << 32 | i : 0;
    }
    call.callbackSite = CUPTI_API_EXIT;
    on_call(NULL, CUPTI_CB_DOMAIN_DRIVER_API, 1, &call);
}

CUptiResult cuptiGetVersion(uint32_t *version)
{
    *version = CUPTI_API_VERSION;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *user)
{
    *subscriber = (CUpti_SubscriberHandle)&on_call;
    on_call = callback;
    idle_tracer = trace;
    return cuptiGetTimestamp(&device_ns);
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete)
{
    on_request = request;
    on_return = complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *data, size_t valid, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(CUpti_ActivityKernel9) : data;
    *record = (CUpti_Activity *)next;
    return next < data + valid ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

SUCCEEDS(cuptiActivityDisable)
SUCCEEDS(cuptiActivityEnable)
SUCCEEDS(cuptiEnableCallback)
SUCCEEDS(cuptiGetCallbackName)
SUCCEEDS(cuptiUnsubscribe)

#endif
