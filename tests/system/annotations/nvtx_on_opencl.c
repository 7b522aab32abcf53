/* A real OpenCL program. For each number that it reads it runs that many rounds, and prints a sum.
 */
/* lint: -isystem $CUDA/include */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>

enum { ITEMS = 256 };

int main(void)
{
    const char *source = "kernel void increment(global int *x) { x[get_global_id(0)]++; }";
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    int data[ITEMS] = {0};
    nvtxRangePushA("job");
    nvtxRangePushA("setup");
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(data), NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "increment", NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    nvtxRangePop();

    char text[32];
    while (fgets(text, sizeof(text), stdin)) {
        for (long left = strtol(text, NULL, 10); left > 0; left--) {
            (void)snprintf(text, sizeof(text), "round %d", data[0] + 1);
            nvtxRangePushA(text);
            clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof(data), data, 0, NULL, NULL);
            clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, NULL, 0, NULL, NULL);
            clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof(data), data, 0, NULL, NULL);
            nvtxRangePop();
        }
        printf("%d\n", data[ITEMS - 1]);
        (void)fflush(stdout);
    }
    nvtxRangePop();
    return clReleaseKernel(kernel);
}
