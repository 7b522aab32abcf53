/* An ordinary CUDA program. Over the mock, its runtime gives up at the driver's private tables. */
#include <stdio.h>

__global__ void fill(int *values)
{
    values[threadIdx.x] = 1;
}

int main()
{
    int *values = NULL;
    printf("status %d\n", cudaMalloc(&values, 32 * sizeof(int)));
    fill<<<1, 32>>>(values);
    printf("status %d\n", cudaDeviceSynchronize());
    return 0;
}
