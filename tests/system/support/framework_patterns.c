/*
 * Usage: framework_patterns PATTERN[_fixed] [STEPS]
 * The calls of the loops in tests/gpu/twins.py, without their frameworks. It prints the same JSON.
 */
/* lint: -I$CUDA/include */
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "preload/acceltap.h"
#include "tests/system/support/simulated_host.h"

enum { WARM_UP_STEPS = 3, LAYERS = 6, PIECES = 32, BATCH_SIZES = 10, BATCH_BYTES = 1 << 20 };
#define FRAMEWORK_NS (20 * US) /* before each launch */

KERNEL(product)
KERNEL(activation)
KERNEL(loss)
KERNEL(product_slope)
KERNEL(activation_slope)
KERNEL(update)

static bool is_fixed;
static uint64_t kernel_ns;
static cudaStream_t stream;
static void *on_device, *pinned;
static sem_t backward_begun, backward_done;

static void operate(const char *kernel)
{
    int device;
    work_on_host(FRAMEWORK_NS);
    MUST(cudaGetDevice(&device));
    LAUNCH(kernel, kernel_ns, stream);
    MUST(cudaGetLastError());
}

/* As in PyTorch, it launches on the main thread's stream while that waits outside any call. */
static void *autograd(void *unused)
{
    for (; !sem_wait(&backward_begun); sem_post(&backward_done))
        for (int layer = 0; layer < LAYERS; layer++) {
            operate(activation_slope);
            operate(product_slope);
        }
    return NULL;
}

static void forward(void)
{
    acceltap_range_push("forward");
    for (int layer = 0; layer < LAYERS; layer++) {
        operate(product);
        operate(activation);
    }
    operate(loss);
    acceltap_range_pop();
}

/* 26 kernels, of which 12 are in the range "backward". */
static void train(void)
{
    forward();
    acceltap_range_push("backward");
    sem_post(&backward_begun);
    sem_wait(&backward_done);
    acceltap_range_pop();
    operate(update);
}

static void read_back(void *to)
{
    MUST(cudaMemcpyAsync(to, on_device, sizeof(float), cudaMemcpyDeviceToHost, stream));
    MUST(cudaStreamSynchronize(stream));
}

static void train_or_replay(void)
{
    static cudaGraphExec_t graph;
    if (is_fixed && !graph)
        graph = captured_graph(stream, train);
    if (is_fixed)
        MUST(cudaGraphLaunch(graph, stream));
    else
        train();
}

static void logged_loss(void)
{
    work_on_host(3 * MS);
    train();
    if (!is_fixed)
        read_back(pinned); /* .item() */
}

static void inference(void)
{
    float answer;
    forward();
    if (!is_fixed)
        read_back(&answer); /* .cpu() */
}

static void slow_loader(void)
{
    acceltap_range_push("load");
    if (!is_fixed)
        usleep(6000);
    acceltap_range_pop();
    MUST(cudaMemcpyAsync(on_device, pinned, BATCH_BYTES, cudaMemcpyHostToDevice, stream));
    train();
}

static void piece(void)
{
    operate(product);
    operate(activation);
}

static void slow_scheduler(void)
{
    static cudaGraphExec_t graphs[BATCH_SIZES][PIECES];
    static cudaEvent_t done;
    if (!done) {
        MUST(cudaEventCreateWithFlags(&done, cudaEventDisableTiming));
        for (int i = 0; i < BATCH_SIZES * PIECES; i++)
            graphs[i / PIECES][i % PIECES] = captured_graph(stream, piece);
    }
    work_on_host(is_fixed ? 0 : 3 * MS);
    for (int i = 0; i < PIECES; i++)
        MUST(cudaGraphLaunch(graphs[3][i], stream));
    MUST(cudaMemcpyAsync(pinned, on_device, sizeof(int), cudaMemcpyDeviceToHost, stream));
    MUST(cudaEventRecord(done, stream));
    MUST(cudaEventSynchronize(done));
}

static const struct pattern {
    const char *name;
    void (*step)(void);
    long steps;
    uint64_t kernel_ns;
} patterns[] = {{"small_model", train_or_replay, 300, 2 * US},
                {"large_model", train_or_replay, 80, 150 * US}, /* which fills the queue */
                {"logged_loss", logged_loss, 40, 160 * US},
                {"inference", inference, 40, 400 * US},
                {"slow_loader", slow_loader, 40, 80 * US},
                {"slow_scheduler", slow_scheduler, 60, 10 * US},
                {NULL}};

static void run(void (*step)(void), long steps)
{
    for (long i = 0; i < steps; i++)
        step();
    read_back(pinned);
}

int main(int argc, char **argv)
{
    const struct pattern *pattern = patterns;
    while (pattern->name && strncmp(argv[1], pattern->name, strlen(pattern->name)) != 0)
        pattern++;
    if (!pattern->name)
        return 2;
    is_fixed = strstr(argv[1], "_fixed");
    kernel_ns = pattern->kernel_ns;
    long steps = argc > 2 ? strtol(argv[2], NULL, 10) : pattern->steps;

    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    MUST(cudaMalloc(&on_device, BATCH_BYTES));
    MUST(cudaMallocHost(&pinned, BATCH_BYTES));
    sem_init(&backward_begun, 0, 0);
    sem_init(&backward_done, 0, 0);
    MUST(pthread_create(&(pthread_t){0}, NULL, autograd, NULL));

    run(pattern->step, WARM_UP_STEPS);
    uint64_t start = now();
    run(pattern->step, steps);
    uint64_t end = now();
    printf("{\"steps\": %ld, \"warm_up_steps\": %d, \"start_ns\": %" PRIu64 ", \"end_ns\": %" PRIu64
           ", \"loop_ns\": %" PRIu64 ", \"busy_ns\": %" PRIu64 "}\n",
           steps, WARM_UP_STEPS, start, end, end - start, simulated_busy_ns(0, start, end));
}
