/*
 * wasteful RULE wasteful|fixed COUNT SIZE: a program that one rule should object to, or its twin.
 * It prints the nanoseconds that the two do differently.
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MUST(status) must(status, __LINE__)
#define BUFFER_BYTES (16 << 20)

static const char *source = "kernel void spin(global uint *data, uint rounds) {\n"
                            "    uint value = data[get_global_id(0)];\n"
                            "    while (rounds--) value = value * value + rounds;\n"
                            "    data[get_global_id(0)] = value;\n"
                            "}\n";

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem buffer;
static char data[BUFFER_BYTES];
static bool is_fixed;
static size_t count, size;

static void must(cl_int status, int line)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "OpenCL error %d at line %d\n", status, line);
        exit(1);
    }
}

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

static cl_kernel build(void)
{
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    MUST(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    cl_kernel built = clCreateKernel(program, "spin", NULL);
    MUST(clReleaseProgram(program));
    return built;
}

static cl_mem allocate(size_t bytes)
{
    cl_int status;
    cl_mem memory = clCreateBuffer(context, 0, bytes, NULL, &status);
    MUST(status);
    return memory;
}

static void launch(cl_mem memory, size_t items, cl_uint rounds, cl_event *event)
{
    size_t one = 1;
    MUST(clSetKernelArg(kernel, 0, sizeof(cl_mem), &memory));
    MUST(clSetKernelArg(kernel, 1, sizeof(rounds), &rounds));
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &one, 0, NULL, event));
}

static void small_copies(void)
{
    size_t piece = is_fixed ? count * size : size;
    for (size_t at = 0; at < count * size; at += piece)
        MUST(clEnqueueWriteBuffer(queue, buffer, 1, at, piece, data + at, 0, 0, 0));
}

/* Scratch space for each item. Where there are many, only a few turn out to need it. */
static void allocation_churn(void)
{
    cl_mem scratch = allocate(size);
    for (size_t i = 0; i < count; i++) {
        if (!is_fixed) {
            MUST(clReleaseMemObject(scratch));
            scratch = allocate(size);
        }
        if (count <= 32 || i % (count / 8) == 0) {
            MUST(clEnqueueFillBuffer(queue, scratch, data, 64, 0, size, 0, NULL, NULL));
            launch(scratch, 1, 1, NULL);
            MUST(clFinish(queue));
        }
    }
    MUST(clReleaseMemObject(scratch));
}

static void sync_per_launch(void)
{
    for (size_t i = 0; i < count; i++) {
        launch(buffer, 1, size, NULL);
        if (!is_fixed)
            MUST(clFinish(queue));
    }
}

/* It reads a loss after each step, and its twin only the last. */
static void read_back(void)
{
    for (size_t i = 0; i < count; i++) {
        for (int layer = 0; layer < 3; layer++)
            launch(buffer, 1, size, NULL);
        if (!is_fixed || i + 1 == count)
            MUST(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, data, 0, NULL, NULL));
    }
}

static void launch_bound(void)
{
    for (size_t i = 0; i < (is_fixed ? 1 : count); i++)
        launch(buffer, 1, is_fixed ? count * size : size, NULL);
}

static void repeated_build(void)
{
    for (size_t i = 0; i < count; i++) {
        if (!is_fixed) {
            MUST(clReleaseKernel(kernel));
            kernel = build();
        }
        launch(buffer, 1, size, NULL);
        MUST(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, data, 0, NULL, NULL));
    }
}

static void polling(void)
{
    for (size_t i = 0; i < count; i++) {
        cl_event event;
        launch(buffer, 4096, size, &event);
        MUST(clFlush(queue));
        for (cl_int state = CL_QUEUED; !is_fixed && state > CL_COMPLETE;)
            clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, &state, 0);
        MUST(clWaitForEvents(1, &event));
        MUST(clReleaseEvent(event));
    }
}

/* Each input takes `size` microseconds to fetch. The twin does that while a kernel runs. */
static void device_idle(void)
{
    for (size_t i = 0; i < count; i++) {
        launch(buffer, 1, (size < 40000 ? size : 40000) * 1200, NULL);
        MUST(is_fixed ? clFlush(queue) : clFinish(queue));
        usleep(size);
    }
}

/* It tries again and again a variant that does not compile. */
static void failed_calls(void)
{
    const char *broken = "kernel void variant(void) { missing(); }";
    cl_program program = clCreateProgramWithSource(context, 1, &broken, NULL, NULL);
    for (size_t i = 0; i < count && !is_fixed; i++)
        clBuildProgram(program, 1, &device, NULL, NULL, NULL);
    MUST(clReleaseProgram(program));
}

static void leak(void)
{
    cl_mem result = allocate(size);
    for (size_t i = 0; i < count; i++) {
        result = is_fixed ? result : allocate(size);
        launch(result, 1, 1, NULL);
        MUST(clEnqueueReadBuffer(queue, result, CL_TRUE, 0, 4, data, 0, NULL, NULL));
    }
    MUST(clReleaseMemObject(result));
}

static void prepare(void)
{
    cl_platform_id platform;
    MUST(clGetPlatformIDs(1, &platform, NULL));
    MUST(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    kernel = build();
    buffer = clCreateBuffer(context, 0, BUFFER_BYTES, NULL, NULL);
    memset(data, 1, sizeof(data));
    MUST(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof(data), data, 0, NULL, NULL));
    launch(buffer, 1, 1, NULL);
    MUST(clFinish(queue));
}

int main(int argument_count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } programs[] = {{"small-copies", small_copies},
                    {"allocation-churn", allocation_churn},
                    {"sync-per-launch", sync_per_launch},
                    {"read-back", read_back},
                    {"launch-bound", launch_bound},
                    {"repeated-build", repeated_build},
                    {"polling", polling},
                    {"device-idle", device_idle},
                    {"failed-calls", failed_calls},
                    {"leak", leak}};
    for (size_t i = 0; argument_count == 5 && i < sizeof(programs) / sizeof(*programs); i++) {
        if (strcmp(arguments[1], programs[i].name) != 0)
            continue;
        is_fixed = strcmp(arguments[2], "fixed") == 0;
        count = strtoul(arguments[3], NULL, 10);
        size = strtoul(arguments[4], NULL, 10);
        prepare();
        long start_ns = now_ns();
        programs[i].run();
        MUST(clFinish(queue));
        printf("%ld\n", now_ns() - start_ns);
        return 0;
    }
    return 2;
}
