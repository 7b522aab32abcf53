/*
 * Makes the calls that its arguments name, each as VERB[:A[:B[:C]]], and prints those that fail.
 * Streams are 0 (legacy), 1 (blocking), 2 and 3 (not blocking), and 4 (on a second device).
 * Memory is 0 (pageable), 1 (pinned) and 2 (the device's).
 */
/* lint: -I$CUDA/include */
#include <inttypes.h>
#include <string.h>

#include "tests/system/support/simulated_host.h"

enum { BYTES = 8 << 20 };

KERNEL(kernel)

static cudaStream_t streams[5];
static cudaEvent_t events[2];
static char *memory[3];
static cudaGraphExec_t executable;

static void host_function(void *milliseconds)
{
    work_on_host((uintptr_t)milliseconds * MS);
    printf("returned at %" PRIu64 "\n", now());
}

static cudaError_t end_capture(cudaStream_t stream)
{
    cudaGraph_t graph;
    cudaError_t error = cudaStreamEndCapture(stream, &graph);
    return error ? error : cudaGraphInstantiate(&executable, graph, 0);
}

static int print_elapsed(void)
{
    float milliseconds;
    cudaError_t error = cudaEventElapsedTime(&milliseconds, events[0], events[1]);
    return error ? (int)error : printf("%.3f\n", milliseconds) < 0;
}

static int obey(const char *verb, uintptr_t a, uintptr_t b, uintptr_t c)
{
#define VERB(name, call)                                                                           \
    if (strcmp(verb, name) == 0)                                                                   \
    return (int)(call)
    void *allocated;
    dim3 one = {1, 1, 1};
    VERB("launch",
         cudaLaunchKernel(kernel, one, one, (void *[]){&(uint64_t){b * MS}}, 0, streams[a]));
    VERB("copy", cudaMemcpy(memory[b], memory[a], c, cudaMemcpyDefault));
    VERB("copy_async", cudaMemcpyAsync(memory[b], memory[a], c, cudaMemcpyDefault, NULL));
    VERB("fill", cudaMemset(memory[a], (int)b, 4));
    VERB("fill_async", cudaMemsetAsync(memory[a], (int)b, 4, NULL));
    VERB("print", printf("%d\n", memory[a][0]) < 0);
    VERB("allocate", cudaMalloc(&allocated, 4));
    VERB("free", a == 1 ? cudaFreeHost(memory[a]) : cudaFree(memory[a]));
    VERB("query", cudaStreamQuery(streams[a]));
    VERB("wait", cudaStreamSynchronize(streams[a]));
    VERB("wait_device", cudaDeviceSynchronize());
    VERB("record", cudaEventRecord(events[b], streams[a]));
    VERB("wait_event", cudaEventSynchronize(events[a]));
    VERB("follow", cudaStreamWaitEvent(streams[a], events[b], 0));
    VERB("elapsed", print_elapsed());
    VERB("call", cudaLaunchHostFunc(streams[a], host_function, (void *)b));
    VERB("begin", cudaStreamBeginCapture(streams[a], (enum cudaStreamCaptureMode)b));
    VERB("end", end_capture(streams[a]));
    VERB("replay", cudaGraphLaunch(executable, streams[a]));
    VERB("busy", printf("%" PRIu64 "\n", simulated_busy_ns((int)a, 0, UINT64_MAX)) < 0);
    exit(2);
}

int main(int argc, char **argv)
{
    MUST(cudaSetDevice(1));
    MUST(cudaStreamCreate(&streams[4]));
    MUST(cudaSetDevice(0));
    for (int i = 1; i < 4; i++)
        MUST(cudaStreamCreateWithFlags(&streams[i], i > 1 ? cudaStreamNonBlocking : 0));
    MUST(cudaEventCreate(&events[0]));
    MUST(cudaEventCreate(&events[1]));
    memory[0] = calloc(1, BYTES);
    MUST(cudaMallocHost((void **)&memory[1], BYTES));
    MUST(cudaMalloc((void **)&memory[2], BYTES));

    for (int i = 1; i < argc; i++) {
        char *rest = argv[i];
        const char *verb = strsep(&rest, ":");
        uintptr_t numbers[3] = {0};
        for (int j = 0; rest && j < 3; j++)
            numbers[j] = strtoul(strsep(&rest, ":"), NULL, 10);
        int error = obey(verb, numbers[0], numbers[1], numbers[2]);
        if (error)
            printf("%s %d\n", verb, error);
    }
}
