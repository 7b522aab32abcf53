/* Waits after each launch because it needs the result, which it reads through a map. */
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>

int main(void)
{
    const char *source = "kernel void count(global int *n) { ++*n; }";
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "count", NULL);
    int count = 0;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(count), &count, NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    while (count < 5000) {
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
        clFinish(queue);
        int *result = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, sizeof(count), 0,
                                         NULL, NULL, NULL);
        if (!result || *result != ++count)
            return 1;
        clEnqueueUnmapMemObject(queue, buffer, result, 0, NULL, NULL);
    }
    return clFinish(queue);
}
