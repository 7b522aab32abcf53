/* A client of the simulated CUPTI. It prints the records of the case that its argument names. */
/* lint: -I$CUDA/include */
#include <cupti.h>
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <string.h>

#include "tests/system/support/simulated_host.h"

#define HOUR (3600000 * MS)

KERNEL(kernel)

static cudaStream_t stream, other;
static pthread_t main_thread;
static sem_t delivered;
static bool refuses;
static const char *functions[256]; /* by correlation id */
static uint32_t executable_id;

static void on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                    const void *argument)
{
    const CUpti_CallbackData *call = argument;
    if (call->callbackSite == CUPTI_API_ENTER)
        MUST(cuptiGetCallbackName(domain, id, &functions[call->correlationId]));
    else
        MUST(strcmp(functions[call->correlationId], call->functionName));
}

static void on_request(uint8_t **buffer, size_t *size, size_t *most)
{
    *size = 4096;
    *buffer = refuses ? NULL : calloc(1, *size);
    *most = 4;
}

#define PRINT(Record, what)                                                                        \
    do {                                                                                           \
        const Record *its = (const Record *)record;                                                \
        MUST(its->graphNodeId >> 32 != executable_id);                                             \
        printf("%s %s %u %" PRIu64 " %" PRIu64 "\n", what, functions[its->correlationId],          \
               (uint32_t)its->graphNodeId, its->start, its->end);                                  \
    } while (0)

static void on_complete(CUcontext context, uint32_t id, uint8_t *buffer, size_t size, size_t used)
{
    puts(pthread_equal(pthread_self(), main_thread) ? "flushed" : "worker");
    for (CUpti_Activity *record = NULL; !cuptiActivityGetNextRecord(buffer, used, &record);) {
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
            PRINT(CUpti_ActivityKernel9, its->name);
        else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
            PRINT(CUpti_ActivityMemset4, "fill");
        else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
            PRINT(CUpti_ActivityMemcpy6, "copy");
        else
            PRINT(CUpti_ActivityMemcpyPtoP4, "peer");
    }
    free(buffer);
    sem_post(&delivered);
}

static void eager(void)
{
    char *memory, *remote;
    MUST(cudaSetDevice(1));
    MUST(cudaMalloc((void **)&remote, 64));
    MUST(cudaSetDevice(0));
    MUST(cudaMalloc((void **)&memory, 64));
    LAUNCH(kernel, US, stream);
    MUST(cudaMemsetAsync(memory, 0, 64, stream));
    MUST(cudaMemcpyAsync(memory, "text", 4, cudaMemcpyHostToDevice, stream));
    MUST(cudaMemcpyAsync(remote, memory, 4, cudaMemcpyDefault, stream));
}

static void replay(bool is_nested)
{
    CUgraph graph, child;
    CUgraphNode node;
    CUgraphExec executable;
    MUST(cuGraphCreate(&graph, 0));
    MUST(cuGraphCreate(&child, 0));
    MUST(is_nested ? cuGraphAddChildGraphNode(&node, graph, NULL, 0, child)
                   : cuGraphAddEmptyNode(&node, graph, NULL, 0));
    MUST(cuStreamBeginCaptureToGraph(stream, graph, &node, NULL, 1, 0));
    LAUNCH(kernel, US, stream);
    LAUNCH(kernel, 2 * US, stream);
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphInstantiate(&executable, graph, 0));
    MUST(cuptiGetGraphExecId(executable, &executable_id));
    MUST(cudaGraphLaunch(executable, stream));
}

/* The first buffer is held back, the second is full, and the third is neither. */
static void held(void)
{
    LAUNCH(kernel, HOUR, other);
    for (int i = 0; i < 8; i++)
        LAUNCH(kernel, US, stream);
    sem_wait(&delivered);
}

int main(int argc, char **argv)
{
    CUpti_SubscriberHandle subscriber, second;
    size_t dropped;
    main_thread = pthread_self();
    sem_init(&delivered, 0, 0);
    MUST(cuptiSubscribe(&subscriber, on_call, NULL));
    MUST(cuptiSubscribe(&second, on_call, NULL) != CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
    MUST(cuptiUnsubscribe(subscriber));
    MUST(cuptiSubscribe(&subscriber, on_call, NULL));
    MUST(cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API));
    MUST(cuptiActivityRegisterTimestampCallback(now));
    MUST(cuptiActivityRegisterCallbacks(on_request, on_complete));
    MUST(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    MUST(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY));
    MUST(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY2));
    MUST(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMSET));
    MUST(cudaStreamCreate(&stream));
    MUST(cudaStreamCreate(&other));

    refuses = strcmp(argv[1], "refused") == 0;
    if (refuses || strcmp(argv[1], "eager") == 0)
        eager();
    else if (strcmp(argv[1], "held") == 0)
        held();
    else
        replay(strcmp(argv[1], "nested") == 0);

    MUST(cudaStreamSynchronize(stream));
    MUST(cuptiActivityFlushAll(0));
    puts("forcing");
    MUST(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
    MUST(cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped));
    printf("dropped %zu\n", dropped);
}
