/* OpenCL's shapes. `floor` is `cheap` between two counter reads, the least a profiler can add. */
#include "buffer/clock.h"
#include "tests/bench/real_scene.h"
#include "tests/bench/shapes.h"
#include "tests/mocks/opencl.h"

static struct scene scene;
static cl_kernel kernels[KERNELS];

static void cheap(void)
{
    cl_uint arguments = 0;
    for (long i = 0; i < calls; i++)
        clGetKernelInfo(scene.kernel, CL_KERNEL_NUM_ARGS, sizeof(arguments), &arguments, NULL);
}

static void counter_floor(void)
{
    cl_uint arguments = 0;
    volatile uint64_t ticks = 0;
    for (long i = 0; i < calls; i++) {
        uint64_t start = clock_counter();
        clGetKernelInfo(scene.kernel, CL_KERNEL_NUM_ARGS, sizeof(arguments), &arguments, NULL);
        ticks = clock_counter() - start;
    }
    (void)ticks;
}

static void launch(void)
{
    uint32_t state = 1;
    for (long i = 0; i < calls; i++) {
        uint32_t random = next_random(&state);
        size_t global[] = {64 * (size_t)(1 + random % 4096), 32};
        size_t local[] = {64, 4};
        clEnqueueNDRangeKernel(scene.queue, kernels[random / 4096 % KERNELS], 2, NULL, global,
                               local, 0, NULL, NULL);
    }
}

static void copy(void)
{
    uint32_t state = 1;
    for (long i = 0; i < calls; i++)
        clEnqueueWriteBuffer(scene.queue, scene.buffer, CL_FALSE, 0, 1 + next_random(&state),
                             &state, 0, NULL, NULL);
}

#ifdef ON_MOCK
/* A function with no row, for ACCELTAP_HOOK. */
static void hooked(void)
{
    for (long i = 0; i < calls; i++)
        mock_on_call(NULL);
}

static void copy_beneath(const char *function)
{
    clEnqueueWriteBuffer(scene.queue, scene.buffer, CL_FALSE, 0, 64, &scene, 0, NULL, NULL);
}

/* Each launch makes a decoded call beneath it, as a runtime does with its driver. */
static void nested(void)
{
    mock_on_call(copy_beneath);
    launch();
}

static void prepare(void)
{
    scene = scene_create();
    for (int i = 0; i < KERNELS; i++)
        kernels[i] = clCreateKernel(NULL, (char[]){'k', (char)('a' + i), '\0'}, NULL);
}
#else
static void prepare(void)
{
    scene = real_scene_create("kernel void nothing(void) {}", "nothing");
}
#endif

int main(int count, char **arguments)
{
    static const struct shape shapes[] = {
        {"cheap", cheap, false},
        {"floor", counter_floor, false},
#ifdef ON_MOCK
        {"hooked call", hooked, false},
        {"nested pair", nested, false},
#endif
        {"launch", launch, false},
        {"copy", copy, false},
        {"varied launch", launch, true},
        {"varied copy", copy, true},
        {0},
    };
    prepare();
    return scene.kernel ? time_shape(shapes, count, arguments) : 1;
}
