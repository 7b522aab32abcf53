/* program launches|graph: adds to a vector 1,000 times, and prints the sum and the time per step.
 */
#include <chrono>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STEPS = 1000, BLOCKS = 4, THREADS = 64, COUNT = BLOCKS * THREADS };

__global__ void add(int *values, int amount)
{
    values[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}

static void check(cudaError_t status)
{
    if (status == cudaSuccess)
        return;
    fprintf(stderr, "%s\n", cudaGetErrorString(status));
    exit(1);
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

    auto start = std::chrono::steady_clock::now();
    for (int step = 0; step < STEPS; step++) {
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
    printf("{\"result\": %ld, \"step_seconds\": %g}\n", sum, elapsed.count() / STEPS);
    return 0;
}
