/*
 * program launches|graph|timed|window: adds to a vector 1,000 times, and prints the sum and the
 * time per step. `timed` then runs long kernels for about a second, and prints their times by its
 * own events. `window` has the profiler on for the second hundred steps.
 */
#include <chrono>
#include <cuda_profiler_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STEPS = 1000, BLOCKS = 4, THREADS = 64, COUNT = BLOCKS * THREADS, TIMED = 40 };

__global__ void add(int *values, int amount)
{
    values[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}

__global__ void spin(long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;)
        continue;
}

static void check(cudaError_t status)
{
    if (status == cudaSuccess)
        return;
    fprintf(stderr, "%s\n", cudaGetErrorString(status));
    exit(1);
}

/* The first two launches load the kernel and keep the stream busy while the others are queued. */
static void print_kernel_times(cudaStream_t stream)
{
    cudaEvent_t events[TIMED + 1];
    for (cudaEvent_t &event : events)
        check(cudaEventCreate(&event));
    spin<<<1, 1, 0, stream>>>(1);
    check(cudaStreamSynchronize(stream));
    spin<<<1, 1, 0, stream>>>(200000000);
    check(cudaEventRecord(events[0], stream));
    for (int i = 1; i <= TIMED; i++) {
        spin<<<1, 1, 0, stream>>>(2000000LL * i);
        check(cudaEventRecord(events[i], stream));
    }
    check(cudaStreamSynchronize(stream));
    for (int i = 0; i < TIMED; i++) {
        float milliseconds = 0;
        check(cudaEventElapsedTime(&milliseconds, events[i], events[i + 1]));
        printf("%s%.6f", i ? ", " : "", milliseconds);
    }
}

int main(int count, char **arguments)
{
    int host[COUNT] = {0};
    int *values = NULL;
    cudaStream_t stream = NULL;
    cudaGraphExec_t graph = NULL;
    check(cudaMalloc(&values, sizeof(host)));
    check(cudaStreamCreate(&stream));
    check(cudaMemcpy(values, host, sizeof(host), cudaMemcpyHostToDevice));
    add<<<BLOCKS, THREADS, 0, stream>>>(values, 1);
    check(cudaStreamSynchronize(stream));
    if (strcmp(arguments[count - 1], "graph") == 0) {
        cudaGraph_t captured = NULL;
        check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        add<<<BLOCKS, THREADS, 0, stream>>>(values, 1);
        add<<<BLOCKS, THREADS, 0, stream>>>(values, 2);
        check(cudaStreamEndCapture(stream, &captured));
        check(cudaGraphInstantiateWithFlags(&graph, captured, 0));
    }

    bool has_window = strcmp(arguments[count - 1], "window") == 0;
    auto start = std::chrono::steady_clock::now();
    for (int step = 0; step < STEPS; step++) {
        if (has_window && (step == 100 || step == 200))
            check(step == 100 ? cudaProfilerStart() : cudaProfilerStop());
        if (graph)
            check(cudaGraphLaunch(graph, stream));
        else
            add<<<BLOCKS, THREADS, 0, stream>>>(values, 3);
    }
    check(cudaStreamSynchronize(stream));
    std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

    check(cudaGetLastError());
    check(cudaMemcpy(host, values, sizeof(host), cudaMemcpyDeviceToHost));
    long sum = 0;
    for (int value : host)
        sum += value;
    printf("{\"result\": %ld, \"step_seconds\": %g, \"kernel_ms\": [", sum,
           elapsed.count() / STEPS);
    if (strcmp(arguments[count - 1], "timed") == 0)
        print_kernel_times(stream);
    printf("]}\n");
    return 0;
}
