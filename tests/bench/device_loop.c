/* A stream of small launches and writes: bare, or timed by the program's own profiling events. */
#include "tests/bench/real_scene.h"
#include "tests/bench/shapes.h"
#include "tests/mocks/opencl.h"

/* Commands between two waits. */
#define BATCH 256

static struct scene scene;
static cl_ulong device_ns;

static void enqueue_batch(cl_command_queue queue, cl_event *events)
{
    static const int value = 1;
    for (int i = 0; i < BATCH; i += 2) {
        clEnqueueWriteBuffer(queue, scene.buffer, CL_FALSE, 0, sizeof(value), &value, 0, NULL,
                             events ? &events[i] : NULL);
        clEnqueueNDRangeKernel(queue, scene.kernel, 1, NULL, &(size_t){1}, &(size_t){1}, 0, NULL,
                               events ? &events[i + 1] : NULL);
    }
    clFinish(queue);
}

static void stream(void)
{
    cl_command_queue queue = clCreateCommandQueue(scene.context, scene.device, 0, NULL);
    for (long done = 0; done < calls; done += BATCH)
        enqueue_batch(queue, NULL);
}

static void stream_with_events(void)
{
    cl_command_queue queue =
        clCreateCommandQueue(scene.context, scene.device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_event events[BATCH];
    for (long done = 0; done < calls; done += BATCH) {
        enqueue_batch(queue, events);
        for (int i = 0; i < BATCH; i++) {
            cl_ulong start = 0;
            cl_ulong end = 0;
            clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_START, sizeof(start), &start,
                                    NULL);
            clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_END, sizeof(end), &end, NULL);
            clReleaseEvent(events[i]);
            device_ns += end - start;
        }
    }
}

int main(int count, char **arguments)
{
    static const struct shape shapes[] = {
        {"stream", stream, false}, {"events", stream_with_events, false}, {0}};
#ifdef ON_MOCK
    scene = scene_create();
#else
    scene = real_scene_create("kernel void add(global int *sum) { sum[1] += sum[0]; }", "add");
    scene.buffer = clCreateBuffer(scene.context, CL_MEM_READ_WRITE, 64, NULL, NULL);
    clSetKernelArg(scene.kernel, 0, sizeof(cl_mem), &scene.buffer);
    enqueue_batch(clCreateCommandQueue(scene.context, scene.device, 0, NULL), NULL);
#endif
    return scene.kernel ? time_shape(shapes, count, arguments) : 1;
}
