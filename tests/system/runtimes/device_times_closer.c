/* Closes the OpenCL loader while the driver is still working for a queue that it has released. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define CALL(name, ...) ((__typeof__(&(name)))dlsym(loader, #name))(__VA_ARGS__)

static atomic_int is_closed, is_done;

static void await_closing(void *unused)
{
    while (!is_closed)
        usleep(1000);
}

static void note_done(void *unused)
{
    is_done = 1;
}

int main(void)
{
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    CALL(clGetPlatformIDs, 1, &platform, NULL);
    CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = CALL(clCreateContext, NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = CALL(clCreateCommandQueue, context, device, 0, NULL);
    cl_mem buffer = CALL(clCreateBuffer, context, 0, 64, NULL, NULL);
    CALL(clEnqueueNativeKernel, queue, await_closing, NULL, 0, 0, NULL, NULL, 0, NULL, NULL);
    for (int i = 0; i < 5; i++)
        CALL(clEnqueueFillBuffer, queue, buffer, "1", 1, 0, 64, 0, NULL, NULL);
    CALL(clEnqueueNativeKernel, queue, note_done, NULL, 0, 0, NULL, NULL, 0, NULL, NULL);
    CALL(clReleaseCommandQueue, queue);
    dlclose(loader);
    printf("unloaded %d\n", !dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_NOLOAD));
    is_closed = 1;
    while (!is_done)
        usleep(1000);
    return 0;
}
