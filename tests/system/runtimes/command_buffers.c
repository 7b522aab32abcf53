/* Records each kind of command into a buffer on PoCL, and runs that three times. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <stdio.h>

/* The version of the extension in these headers and in PoCL 3.1 is 0.9.0. */
#define CALL(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name))
#define RECORD(name, ...)                                                                          \
    printf("%d ", CALL(name)(commands, NULL, __VA_ARGS__, 0, NULL, NULL, NULL))

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    const char *source = "kernel void count(global int *a) { a[get_global_id(0)]++; }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "count", NULL);
    int values[256] = {0};
    cl_mem counts = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(values), values, NULL);
    cl_mem other = clCreateBuffer(context, 0, sizeof(values), NULL, NULL);
    cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 8};
    cl_mem image = clCreateImage(context, 0, &format, &shape, NULL, NULL);
    cl_mem second = clCreateImage(context, 0, &format, &shape, NULL, NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &counts);

    size_t origin[3] = {0}, global = 8, local = 4;
    cl_command_buffer_khr commands = CALL(clCreateCommandBufferKHR)(1, &queue, NULL, NULL);
    RECORD(clCommandNDRangeKernelKHR, NULL, kernel, 1, NULL, &global, &local);
    RECORD(clCommandCopyBufferKHR, counts, other, 0, 0, 100);
    RECORD(clCommandCopyBufferRectKHR, counts, other, origin, origin, (size_t[]){5, 2, 1}, 0, 0, 0,
           0);
    RECORD(clCommandCopyBufferToImageKHR, counts, image, 0, origin, (size_t[]){2, 2, 1});
    RECORD(clCommandCopyImageKHR, image, second, origin, origin, (size_t[]){3, 2, 1});
    RECORD(clCommandCopyImageToBufferKHR, image, other, origin, (size_t[]){4, 2, 1}, 0);
    RECORD(clCommandFillBufferKHR, other, values, 4, 0, 64);
    RECORD(clCommandFillImageKHR, image, values, origin, (size_t[]){5, 2, 1});
    CALL(clFinalizeCommandBufferKHR)(commands);
    CALL(clRetainCommandBufferKHR)(commands);
    CALL(clReleaseCommandBufferKHR)(commands);
    for (int i = 0; i < 3; i++) {
        printf("%d ", CALL(clEnqueueCommandBufferKHR)(0, NULL, commands, 0, NULL, NULL));
        clFinish(queue);
    }
    clEnqueueReadBuffer(queue, counts, CL_TRUE, 0, 4, values, 0, NULL, NULL);
    printf("%d\n", values[0]);
    return 0;
}
