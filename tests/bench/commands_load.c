/* PROGRAM SHAPE CALLS [killed] makes about that many calls, in shapes that are hard on a reader. */
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "buffer/base.h"
#include "preload/acceltap.h"
#include "tests/mocks/opencl.h"

enum { DEVICES = 2, QUEUES = 4, LAYERS = 24, NAME_SIZE = 1024 };
enum { RANGE_DEPTH = 200, CALL_DEPTH = 24, LAYER_CALLS = 11 };

struct shape {
    const char *name;
    void (*run)(long calls);
    int ranks;
    int threads;
    long kernels;
    bool has_long_names;
};

static struct scene scene;
static cl_command_queue queues[QUEUES];
static cl_kernel *kernels;
static long kernel_count;
static _Thread_local uint32_t state;
static _Thread_local int depth;

static uint32_t random_below(long bound)
{
    state = state * 1664525 + 1013904223;
    return (state >> 8) % (uint32_t)bound;
}

static void launch(cl_command_queue queue, cl_kernel kernel)
{
    size_t global[] = {64 * (size_t)(1 + random_below(4096)), 32};
    clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, (size_t[]){64, 4}, 0, NULL, NULL);
}

static void plain(long calls)
{
    cl_uint arguments = 0;
    for (long i = 0; i < calls; i++)
        clGetKernelInfo(scene.kernel, CL_KERNEL_NUM_ARGS, sizeof(arguments), &arguments, NULL);
}

static void launches(long calls)
{
    for (long i = 1; i <= calls; i++)
        if (i % 64)
            launch(scene.queue, kernels[random_below(kernel_count)]);
        else
            clFinish(scene.queue);
}

/* A range for each request, as in a server. */
static void requests(long calls)
{
    char name[NAME_SIZE];
    for (long i = 0; i < calls / 50; i++) {
        (void)snprintf(name, sizeof(name), "request %ld", i);
        acceltap_range_push(name);
        launches(49);
        clFinish(scene.queue);
        acceltap_range_pop();
    }
}

static void call_deeper(const char *function)
{
    if (++depth < CALL_DEPTH)
        launch(scene.queue, kernels[depth % kernel_count]);
    depth--;
}

static void nested(long calls)
{
    static char names[RANGE_DEPTH][16];
    for (int i = 0; i < RANGE_DEPTH; i++)
        (void)snprintf(names[i], sizeof(names[i]), "level %d", i);
    mock_on_call(call_deeper);
    for (long left = calls; left > 0;) {
        int open = 0;
        for (; open < RANGE_DEPTH && left > 0; open++, left -= CALL_DEPTH) {
            acceltap_range_push(names[open]);
            clFinish(scene.queue);
        }
        while (open--)
            acceltap_range_pop();
    }
}

static void layer(int number)
{
    static const int64_t sizes[] = {32, 768};
    static const struct acceltap_tensor tensor = {"float16", "NC", sizes, 2};
    static const char *const operators[] = {"attention", "dense", "normalise"};
    cl_command_queue queue = queues[number % QUEUES];
    size_t size = 1 + random_below(1L << (4 + random_below(20)));
    cl_mem buffer = clCreateBuffer(scene.context, CL_MEM_READ_WRITE, size, NULL, NULL);
    clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, size, &scene, 0, NULL, NULL);
    acceltap_operator_begin(operators[number % COUNT_OF(operators)], "MatMul", &tensor, 1, NULL, 0);
    for (int i = 0; i < 4; i++)
        launch(queue, random_below(5000) ? kernels[(4 * number + i) % kernel_count] : NULL);
    acceltap_operator_end();
    plain(2);
    clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, size / 2 + 1, &scene, 0, NULL, NULL);
    if (number % 3)
        clFlush(queue);
    else
        clFinish(queue);
    clReleaseMemObject(buffer);
}

/* The main thread counts the steps. */
static void training(long calls)
{
    for (long left = calls; left > 0;) {
        if (gettid() == getpid())
            acceltap_step();
        acceltap_model_execute_begin("encoder");
        for (int half = 0; half < 2; half++) {
            acceltap_range_push(half ? "backward" : "forward");
            for (int i = 0; i < LAYERS / 2; i++, left -= LAYER_CALLS)
                layer(half * LAYERS / 2 + i);
            acceltap_range_pop();
        }
        acceltap_model_end();
    }
}

static void pausing(long calls)
{
    enum { WINDOW = 100 * LAYERS * LAYER_CALLS };
    for (long left = calls; left > 0; left -= WINDOW) {
        training(LESSER(left, WINDOW));
        acceltap_stop();
        training(1);
        acceltap_start();
    }
}

static const struct shape shapes[] = {
    {"plain", plain, 1, 1, 1},           {"threads", launches, 1, 256, 16},
    {"kernels", launches, 1, 1, 100000}, {"long-names", launches, 1, 1, 2000, true},
    {"requests", requests, 1, 1, 16},    {"nested", nested, 1, 1, 16},
    {"mixed", training, 1, 2, 96},       {"ranks", pausing, 256, 1, 96},
};

/* As templates make them: some 800 characters when demangled, which differ only near the end. */
static void write_long_name(char *name, long number)
{
    name = stpcpy(name, "_ZN2at6native29vectorized_elementwise_kernelI");
    for (int i = 0; i < 12; i++)
        name += sprintf(name, "N7cutlass4gemm11threadblock19MmaMultistageTile%02dILi%dEfEE", i, 64);
    (void)sprintf(name, "Li%ldEEEvi", number);
}

static void prepare(const struct shape *shape, long calls)
{
    cl_device_id devices[DEVICES];
    scene = scene_create();
    clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, DEVICES, devices, NULL);
    for (int i = 0; i < QUEUES; i++)
        queues[i] = clCreateCommandQueue(scene.context, devices[i % DEVICES], 0, NULL);
    kernel_count = LESSER(shape->kernels, 1 + calls / 4);
    kernels = calloc((size_t)kernel_count, sizeof(cl_kernel));
    for (long i = 0; i < kernel_count; i++) {
        char name[NAME_SIZE];
        if (shape->has_long_names)
            write_long_name(name, i);
        else
            (void)snprintf(name, sizeof(name), "fused_kernel_%ld", i);
        kernels[i] = clCreateKernel(NULL, name, NULL);
    }
}

struct crew {
    const struct shape *shape;
    long calls; /* for each thread */
    pthread_barrier_t line;
};

/* No thread ends before all are done, so none inherits another's ring. */
static void *work(void *shared)
{
    struct crew *crew = shared;
    state = (uint32_t)gettid();
    pthread_barrier_wait(&crew->line);
    crew->shape->run(crew->calls);
    pthread_barrier_wait(&crew->line);
    return NULL;
}

static void run_process(const struct shape *shape, long calls)
{
    static struct crew crew;
    pthread_t thread;
    crew = (struct crew){shape, calls / shape->threads};
    prepare(shape, calls);
    pthread_barrier_init(&crew.line, NULL, (unsigned)shape->threads);
    for (int i = 1; i < shape->threads; i++)
        pthread_create(&thread, NULL, work, &crew);
    work(&crew);
}

static int run_job(const struct shape *shape, char **arguments)
{
    char number[16];
    (void)snprintf(number, sizeof(number), "%d", shape->ranks);
    setenv("OMPI_COMM_WORLD_SIZE", number, true);
    for (int rank = 0; rank < shape->ranks; rank++) {
        (void)snprintf(number, sizeof(number), "%d", rank);
        setenv("OMPI_COMM_WORLD_RANK", number, true);
        if (posix_spawn(NULL, arguments[0], NULL, NULL, arguments, environ) != 0)
            return 1;
    }
    while (wait(NULL) > 0)
        continue;
    return 0;
}

int main(int count, char **arguments)
{
    const struct shape *shape = NULL;
    for (size_t i = 0; count > 2 && i < COUNT_OF(shapes); i++)
        shape = strcmp(arguments[1], shapes[i].name) == 0 ? &shapes[i] : shape;
    if (!shape)
        return 2;
    if (shape->ranks == 1 || getenv("OMPI_COMM_WORLD_RANK"))
        run_process(shape, strtol(arguments[2], NULL, 10) / shape->ranks);
    else if (run_job(shape, arguments) != 0)
        return 1;
    return count > 3 ? raise(SIGKILL) : 0;
}
