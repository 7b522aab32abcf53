/* Works on Intel's unified shared memory, and prints each kernel's time as the runtime gives it. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <stdio.h>

#define COUNT 100000
#define SIZE (COUNT * sizeof(int))
#define FIND(name)                                                                                 \
    name##_fn name = (name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name)

static void print_time(cl_event event)
{
    cl_ulong start = 0;
    cl_ulong end = 0;
    clWaitForEvents(1, &event);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof(start), &start, NULL);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(end), &end, NULL);
    printf("%lu\n", end - start);
    clReleaseEvent(event);
}

int main(void)
{
    static int pageable[COUNT];
    const char *source = "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }";
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 2;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_queue_properties profiling[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, profiling, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "twice", NULL);

    FIND(clDeviceMemAllocINTEL);
    FIND(clSharedMemAllocINTEL);
    FIND(clHostMemAllocINTEL);
    FIND(clEnqueueMemFillINTEL);
    FIND(clEnqueueMemcpyINTEL);
    FIND(clSetKernelArgMemPointerINTEL);
    FIND(clMemBlockingFreeINTEL);
    int *on_device = clDeviceMemAllocINTEL(context, device, NULL, SIZE, 0, NULL);
    int *shared = clSharedMemAllocINTEL(context, device, NULL, 2 * SIZE, 0, NULL);
    int *on_host = clHostMemAllocINTEL(context, NULL, 3 * SIZE, 0, NULL);
    pageable[0] = 5;
    clEnqueueMemFillINTEL(queue, on_device, &(int){3}, sizeof(int), SIZE, 0, NULL, NULL);
    clEnqueueMemcpyINTEL(queue, CL_TRUE, on_device, pageable, sizeof(int), 0, NULL, NULL);
    clSetKernelArgMemPointerINTEL(kernel, 0, on_device);
    for (int i = 0; i < 4; i++) {
        cl_event event;
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){COUNT}, NULL, 0, NULL, &event);
        print_time(event);
    }
    clEnqueueMemcpyINTEL(queue, CL_FALSE, shared + 1, on_device, SIZE, 0, NULL, NULL);
    clEnqueueMemcpyINTEL(queue, CL_TRUE, on_host + 1, shared + 1, SIZE / 2, 0, NULL, NULL);
    int is_wrong = on_host[1] != 5 * 16 || on_host[2] != 3 * 16;
    clMemBlockingFreeINTEL(context, on_device);
    clMemBlockingFreeINTEL(context, shared);
    clMemBlockingFreeINTEL(context, on_host);
    return is_wrong;
}
