/* Usage: device_times SCENARIO. Gives a real OpenCL runtime work whose times acceltap collects. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NO_EVENTS 0, NULL, NULL
#define LIST(...) ((const cl_queue_properties[]){__VA_ARGS__})
#define BYTES (1 << 20)

static char host[BYTES];
static cl_device_id device;
static cl_context context;
static cl_kernel spin;
static cl_mem buffer;

static cl_command_queue new_queue(cl_command_queue_properties properties)
{
    return clCreateCommandQueue(context, device, properties, NULL);
}

static void launch(cl_command_queue queue, size_t items, const cl_event *after, cl_event *event)
{
    if (clEnqueueNDRangeKernel(queue, spin, 1, NULL, &items, &(size_t){1}, after != NULL, after,
                               event))
        abort();
}

static cl_uint references(cl_event event)
{
    cl_uint count = 0;
    clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof(count), &count, NULL);
    return count;
}

/* Unlike a wait, this gives acceltap no occasion to collect. */
static void spin_until(cl_event event)
{
    for (cl_int status = CL_QUEUED; status > CL_COMPLETE; usleep(100))
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status, NULL);
}

/* Prints each command's duration by the program's own event. Each round waits in another way. */
static void own_events(void)
{
    cl_command_queue queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
    for (size_t round = 0; round < 60; round++) {
        cl_event events[4];
        clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, host, 0, NULL, &events[0]);
        clEnqueueFillBuffer(queue, buffer, host, 4, 0, BYTES / 2, 0, NULL, &events[1]);
        launch(queue, 1 + round, NULL, &events[2]);
        clEnqueueReadBuffer(queue, buffer, round % 3 == 0, 0, 64, host, 0, NULL, &events[3]);
        if (round % 3 == 1)
            clFinish(queue);
        if (round % 3 == 2)
            clWaitForEvents(1, &events[3]);
        for (int i = 0; i < 4; i++) {
            cl_ulong start = 0;
            cl_ulong end = 0;
            clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_START, 8, &start, NULL);
            clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_END, 8, &end, NULL);
            printf("%lu\n", (unsigned long)(end - start));
            clReleaseEvent(events[i]);
        }
    }
}

static void show_queue(cl_command_queue queue)
{
    cl_command_queue_properties bits = 99;
    cl_queue_properties list[8] = {7, 7, 7, 7, 7, 7, 7, 7};
    size_t size = 99;
    cl_int status = clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, 8, &bits, NULL);
    printf("bits %d %lu", status, (unsigned long)bits);
    status = clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, 0, NULL, &size);
    printf("; list %d %zu", status, size);
    printf(" %d", clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, size, list, NULL));
    for (int i = 0; i < 8; i++)
        printf(" %lu", (unsigned long)list[i]);
    if (size)
        printf("; short %d",
               clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, size - 1, list, NULL));

    cl_event gate = clCreateUserEvent(context, NULL);
    cl_event event = NULL;
    launch(queue, 1, &gate, &event);
    printf("; pending %u", references(event));
    clSetUserEventStatus(gate, CL_COMPLETE);
    clFinish(queue);
    clReleaseCommandQueue(queue);
    cl_ulong start = 99;
    status = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, 8, &start, NULL);
    printf("; times %d %d\n", status, start == 99);
    clReleaseEvent(event);
    clReleaseEvent(gate);
}

static void questions(void)
{
    const cl_queue_properties out_of_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    const cl_queue_properties *lists[] = {NULL, LIST(0), LIST(CL_QUEUE_PROPERTIES, 0, 0),
                                          LIST(CL_QUEUE_PROPERTIES, out_of_order, 0),
                                          LIST(CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0)};
    show_queue(new_queue(0));
    show_queue(new_queue(CL_QUEUE_PROFILING_ENABLE));
    for (size_t i = 0; i < sizeof(lists) / sizeof(*lists); i++)
        show_queue(clCreateCommandQueueWithProperties(context, device, lists[i], NULL));
    cl_int status = 0;
    cl_command_queue none =
        clCreateCommandQueueWithProperties(context, device, LIST(12345, 1, 0), &status);
    printf("refused %d %d\n", none == NULL, status);
}

static atomic_bool is_destroyed;

static void note_destroyed(cl_context gone, void *unused)
{
    is_destroyed = true;
}

static void await_destruction(cl_context own)
{
    clSetContextDestructorCallback(own, note_destroyed, NULL);
    clReleaseContext(own);
    for (int i = 0; i < 10000 && !is_destroyed; i++)
        usleep(1000);
    printf("destroyed %d\n", is_destroyed);
}

/* The context goes only when every event, and through them the queue, has gone. */
static void ownership(void)
{
    cl_context own = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(own, device, 0, NULL);
    cl_mem memory = clCreateBuffer(own, 0, 64, NULL, NULL);
    cl_event last = NULL;
    clRetainCommandQueue(queue);
    for (int i = 0; i < 10; i++)
        clEnqueueWriteBuffer(queue, memory, CL_FALSE, 0, 64, host, 0, NULL, i == 9 ? &last : NULL);
    printf("refused %d\n", clEnqueueWriteBuffer(queue, memory, CL_FALSE, 0, 65, host, NO_EVENTS));
    clReleaseCommandQueue(queue);
    spin_until(last);
    clReleaseEvent(last);
    clReleaseMemObject(memory);
    clReleaseCommandQueue(queue);
    await_destruction(own);
}

/* Each queue is released before its work can start. */
static void release_early(void)
{
    cl_context own = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_mem memory = clCreateBuffer(own, 0, BYTES, NULL, NULL);
    cl_event gate = clCreateUserEvent(own, NULL);
    for (int i = 0; i < 3; i++) {
        cl_command_queue queue = clCreateCommandQueue(own, device, 0, NULL);
        for (int j = 0; j < 10; j++)
            clEnqueueWriteBuffer(queue, memory, CL_FALSE, 0, BYTES, host, 1, &gate, NULL);
        clReleaseCommandQueue(queue);
    }
    usleep(20000);
    clSetUserEventStatus(gate, CL_COMPLETE);
    clReleaseEvent(gate);
    clReleaseMemObject(memory);
    await_destruction(own);
}

static void release_early_and_wait(void)
{
    release_early();
    clFinish(new_queue(0));
    (void)fflush(stdout);
    _exit(0);
}

/* The first launch runs after the fills that follow it. Any wait of acceltap's would hang. */
static void out_of_order(void)
{
    cl_command_queue queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem other = clCreateBuffer(context, 0, 64, NULL, NULL);
    cl_event gate = clCreateUserEvent(context, NULL);
    launch(queue, 1, &gate, NULL);
    for (int i = 0; i < 200; i++) {
        cl_event event = NULL;
        clEnqueueFillBuffer(queue, other, host, 4, 0, 64, 0, NULL, &event);
        clWaitForEvents(1, &event);
        clReleaseEvent(event);
    }
    clSetUserEventStatus(gate, CL_COMPLETE);
    clFinish(queue);
}

/* So much is pending that acceltap does not ask about it all at each wait. */
static void deep_out_of_order(void)
{
    cl_command_queue queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event gate = clCreateUserEvent(context, NULL);
    for (int i = 0; i < 1000; i++)
        launch(queue, 1, &gate, NULL);
    cl_mem other = clCreateBuffer(context, 0, 64, NULL, NULL);
    for (int i = 0; i < 200; i++) {
        cl_event event = NULL;
        clEnqueueFillBuffer(queue, other, host, 4, 0, 64, 0, NULL, &event);
        clWaitForEvents(1, &event);
        clReleaseEvent(event);
    }
}

/* Two launches run, and three never do. */
static void never_run(void)
{
    cl_command_queue queue = new_queue(0);
    cl_event gate = clCreateUserEvent(context, NULL);
    launch(queue, 1, NULL, NULL);
    launch(queue, 1, NULL, NULL);
    clFinish(queue);
    for (int i = 0; i < 3; i++)
        launch(queue, 1, &gate, NULL);
}

static void no_wait(void)
{
    cl_command_queue queue = new_queue(0);
    cl_event gate = clCreateUserEvent(context, NULL);
    cl_event last = NULL;
    for (int i = 0; i < 5; i++)
        launch(queue, 1, &gate, i == 4 ? &last : NULL);
    clSetUserEventStatus(gate, CL_COMPLETE);
    spin_until(last);
}

static void killed(void)
{
    never_run();
    raise(SIGKILL);
}

/* The child must leave its parent's events alone. */
static void forked(void)
{
    no_wait();
    if (fork() == 0) {
        clGetDeviceInfo(device, CL_DEVICE_TYPE, 8, host, NULL);
        exit(0);
    }
    wait(NULL);
}

static void *fill_often(void *queue)
{
    cl_mem own = clCreateBuffer(context, 0, 64, NULL, NULL);
    for (int i = 0; i < 3000; i++) {
        clEnqueueFillBuffer(queue, own, host, 4, 0, 64, NO_EVENTS);
        if (i % 100 == 0)
            clFinish(queue);
    }
    return NULL;
}

/* Two threads to each of two queues. */
static void threads(void)
{
    cl_command_queue queues[] = {new_queue(0), new_queue(0)};
    pthread_t workers[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&workers[i], NULL, fill_often, queues[i % 2]);
    for (int i = 0; i < 4; i++)
        pthread_join(workers[i], NULL);
    clFinish(queues[0]);
    clFinish(queues[1]);
}

static void slow_read(void)
{
    cl_command_queue queue = new_queue(0);
    for (int i = 0; i < 5; i++) {
        launch(queue, 2000, NULL, NULL);
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4096, host, NO_EVENTS);
    }
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenarios[] = {{"own_events", own_events},
                     {"questions", questions},
                     {"ownership", ownership},
                     {"release_early", release_early},
                     {"release_early_and_wait", release_early_and_wait},
                     {"out_of_order", out_of_order},
                     {"never_run", never_run},
                     {"no_wait", no_wait},
                     {"killed", killed},
                     {"forked", forked},
                     {"threads", threads},
                     {"slow_read", slow_read},
                     {"deep_out_of_order", deep_out_of_order}};
    const char *source = "kernel void spin(global float *out) {"
                         "  float x = get_global_id(0);"
                         "  for (int i = 0; i < 20000; i++) x = x * 0.999f + 1;"
                         "  out[get_global_id(0)] = x; }";
    cl_platform_id platform = NULL;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "-w", NULL, NULL);
    spin = clCreateKernel(program, "spin", NULL);
    buffer = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    clSetKernelArg(spin, 0, sizeof(cl_mem), &buffer);
    for (size_t i = 0; i < sizeof(scenarios) / sizeof(*scenarios); i++) {
        if (count == 2 && strcmp(arguments[1], scenarios[i].name) == 0) {
            scenarios[i].play();
            return 0;
        }
    }
    return 2;
}
