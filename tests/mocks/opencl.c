/* The mock OpenCL runtime. It is compiled against the real headers, so its signatures are right. */
#include "tests/mocks/opencl.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

struct _cl_platform_id {
    int unused;
};

struct _cl_device_id {
    int unused;
};

struct _cl_context {
    cl_device_id device;
};

static struct _cl_platform_id the_platform;
static struct _cl_device_id the_devices[2];
static void (*inside_call)(const char *function);

void mock_on_call(void (*inside)(const char *function))
{
    inside_call = inside;
}

static cl_int enqueue(cl_command_queue queue, const char *function)
{
    if (inside_call)
        inside_call(function);
    return queue ? CL_SUCCESS : CL_INVALID_COMMAND_QUEUE;
}

static void *create(cl_int failure, cl_int *status)
{
    if (status)
        *status = failure;
    return failure ? NULL : malloc(sizeof(struct _cl_context));
}

static cl_int destroy(void *object, cl_int failure)
{
    cl_int status = object ? CL_SUCCESS : failure;
    free(object);
    return status;
}

static cl_int give(const void *value, size_t size, size_t room, void *to, size_t *needed)
{
    if (to && room < size)
        return CL_INVALID_VALUE;
    if (to)
        memcpy(to, value, size);
    if (needed)
        *needed = size;
    return CL_SUCCESS;
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    if (platforms && room)
        platforms[0] = &the_platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void *to,
                         size_t *needed)
{
    return give(&(cl_int){MOCK_COPY}, sizeof(cl_int), room, to, needed);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id *devices, cl_uint *count)
{
    for (cl_uint i = 0; devices && i < room && i < 2; i++)
        devices[i] = &the_devices[i];
    if (count)
        *count = 2;
    return CL_SUCCESS;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices,
                           void (*notify)(const char *, const void *, size_t, void *), void *data,
                           cl_int *status)
{
    cl_context context = create(count == 1 ? CL_SUCCESS : CL_INVALID_VALUE, status);
    if (context)
        context->device = devices[0];
    return context;
}

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t room, void *to,
                        size_t *needed)
{
    return name == CL_CONTEXT_DEVICES
               ? give(&context->device, sizeof(cl_device_id), room, to, needed)
               : CL_INVALID_VALUE;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *status)
{
    return create(device ? CL_SUCCESS : CL_INVALID_DEVICE, status);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status)
{
    return create(name ? CL_SUCCESS : CL_INVALID_VALUE, status);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *status)
{
    return create(size ? CL_SUCCESS : CL_INVALID_BUFFER_SIZE, status);
}

cl_int clReleaseContext(cl_context context)
{
    return destroy(context, CL_INVALID_CONTEXT);
}

cl_int clReleaseCommandQueue(cl_command_queue queue)
{
    return destroy(queue, CL_INVALID_COMMAND_QUEUE);
}

cl_int clReleaseKernel(cl_kernel kernel)
{
    return destroy(kernel, CL_INVALID_KERNEL);
}

cl_int clReleaseMemObject(cl_mem buffer)
{
    return destroy(buffer, CL_INVALID_MEM_OBJECT);
}

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t room, void *to, size_t *needed)
{
    return kernel ? give(&(cl_uint){0}, sizeof(cl_uint), room, to, needed) : CL_INVALID_KERNEL;
}

cl_int clFlush(cl_command_queue queue)
{
    return enqueue(queue, __func__);
}

cl_int clFinish(cl_command_queue queue)
{
    return enqueue(queue, __func__);
}

/* An event is the instant at which its command ran, so that a signal handler can make one. */
static void make_event(cl_event *event)
{
    struct timespec now;
    if (event && clock_gettime(CLOCK_MONOTONIC, &now) == 0)
        *event = (cl_event)((uintptr_t)now.tv_sec * 1000000000 + (uintptr_t)now.tv_nsec);
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t room, void *to,
                               size_t *needed)
{
    cl_ulong instant = (uintptr_t)event + (name == CL_PROFILING_COMMAND_END);
    return give(&instant, sizeof(instant), room, to, needed);
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t room, void *to, size_t *needed)
{
    return name == CL_EVENT_COMMAND_EXECUTION_STATUS
               ? give(&(cl_int){CL_COMPLETE}, sizeof(cl_int), room, to, needed)
               : CL_INVALID_VALUE;
}

cl_int clRetainEvent(cl_event event)
{
    return event ? CL_SUCCESS : CL_INVALID_EVENT;
}

cl_int clReleaseEvent(cl_event event)
{
    return event ? CL_SUCCESS : CL_INVALID_EVENT;
}

/* The wait list's arguments are on the stack, and are checked as a real runtime checks them. */
static cl_int enqueue_after(cl_command_queue queue, const char *function, cl_uint count,
                            const cl_event *events, cl_event *event)
{
    make_event(event);
    return !count == !events ? enqueue(queue, function) : CL_INVALID_EVENT_WAIT_LIST;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint count, const cl_event *events, cl_event *event)
{
    return kernel ? enqueue_after(queue, __func__, count, events, event) : CL_INVALID_KERNEL;
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                           size_t size, void *host, cl_uint count, const cl_event *events,
                           cl_event *event)
{
    return buffer ? enqueue_after(queue, __func__, count, events, event) : CL_INVALID_MEM_OBJECT;
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                            size_t size, const void *host, cl_uint count, const cl_event *events,
                            cl_event *event)
{
    make_event(event);
    return queue && buffer && !count == !events ? CL_SUCCESS : CL_INVALID_VALUE;
}

static double weigh(double a, int b, float c, long d, long e, long f, long g, long h, long i,
                    long j, long k, long l, double m)
{
    long whole = 2L * b + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k + 12 * l;
    return a + 3 * (double)c + (double)whole + 13 * m;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    mock_weigh *extension = weigh;
    return strcmp(name, "clWeighMOCK") == 0 ? (void *)(uintptr_t)extension : NULL;
}
