/* Prints the handles of a buffer and of three events, which its calls have named. */
#include <stdio.h>

#include "tests/mocks/opencl.h"

int main(void)
{
    const char *source = "kernel void nothing(void) {}";
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "nothing", NULL);

    char data[64] = {0};
    size_t size = 1;
    cl_int status = 0;
    cl_event events[3] = {NULL};
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(data), NULL, NULL);
    clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof(data), data, 0, NULL, &events[0]);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, &events[1]);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL);
    clEnqueueTask(queue, kernel, 0, NULL, NULL);
    clEnqueueMarkerWithWaitList(queue, 0, NULL, &events[2]);
    clEnqueueBarrierWithWaitList(queue, 1, &events[0], NULL);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof(data), data, 0, NULL, NULL);
    clWaitForEvents(1, &events[1]);
    clWaitForEvents(2, events);
    clGetEventInfo(events[2], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status, NULL);
    clReleaseMemObject(buffer);
    printf("%p %p %p %p\n", (void *)buffer, (void *)events[0], (void *)events[1],
           (void *)events[2]);
    return status != CL_COMPLETE;
}
