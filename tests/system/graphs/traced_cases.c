/* traced_cases CASE: work on the simulated GPU, beside all that may come between it and CUPTI. */
/* lint: -I$CUDA/include */
#include <cupti.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/system/support/simulated_host.h"

/* CUPTI is opened as a framework does it, so that the other cases can do without. */
#define CUPTI(function)                                                                            \
    ((__typeof__(&(function)))dlsym(dlopen("libcupti.so.13", RTLD_NOW), #function))
#define CONTROL(name) ((void (*)(void))dlsym(RTLD_DEFAULT, name))()

KERNEL(first)
KERNEL(second)

static cudaStream_t stream;
static char *memory;
static void *pinned;

static void launch_many(const char *kernel, int count, cudaStream_t on)
{
    for (int i = 0; i < count; i++)
        LAUNCH(kernel, 2 * US + i % 7 * US, on);
    MUST(cudaStreamSynchronize(on));
}

static void kinds(void)
{
    char pageable[64];
    launch_many(first, 1000, stream);
    MUST(cudaMemsetAsync(memory, 0, 4096, stream));
    MUST(cudaMemcpyAsync(memory, pinned, 2048, cudaMemcpyHostToDevice, stream));
    MUST(cudaMemcpyAsync(memory + 4096, memory, 512, cudaMemcpyDeviceToDevice, stream));
    MUST(cudaMemcpy(pageable, memory, sizeof(pageable), cudaMemcpyDeviceToHost));
    launch_many(second, 3, stream);
}

static void long_kernels(void)
{
    LAUNCH(first, MS, stream);
    MUST(cudaStreamSynchronize(stream));
}

static void *work_on_thread(void *unused)
{
    cudaStream_t own;
    MUST(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking));
    launch_many(second, 2000, own);
    return NULL;
}

static void threads(void)
{
    pthread_t workers[4];
    launch_many(first, 1, stream);
    for (int i = 0; i < 4; i++)
        MUST(pthread_create(&workers[i], NULL, work_on_thread, NULL));
    for (int i = 0; i < 4; i++)
        MUST(pthread_join(workers[i], NULL));
}

static void unfinished(void)
{
    launch_many(first, 10, stream);
    for (int i = 0; i < 5; i++)
        LAUNCH(second, 60000 * MS, stream);
}

static void killed(void)
{
    unfinished();
    MUST(raise(SIGKILL));
}

static void launch_one(void)
{
    LAUNCH(second, 3 * US, stream); /* captured */
}

/* The host function holds one stream's kernel back while the other goes round the ring of calls. */
static void await_release(void *is_released)
{
    while (!__atomic_load_n((int *)is_released, __ATOMIC_ACQUIRE))
        usleep(1000);
}

static void overtaken(void)
{
    static int is_released;
    cudaStream_t held;
    MUST(cudaStreamCreateWithFlags(&held, cudaStreamNonBlocking));
    MUST(cudaLaunchHostFunc(held, await_release, &is_released));
    LAUNCH(first, MS, held);
    launch_many(second, 70000, stream);
    __atomic_store_n(&is_released, 1, __ATOMIC_RELEASE);
    MUST(cudaStreamSynchronize(held));
}

static void forked(void)
{
    int ending = 0;
    launch_many(first, 10, stream);
    LAUNCH(second, US, stream);
    if (!fork())
        exit(0);
    MUST(wait(&ending) < 0 || ending);
    launch_many(second, 1, stream);
}

static void paused(void)
{
    launch_many(first, 2, stream);
    cudaGraphExec_t executable = captured_graph(stream, launch_one);
    for (int window = 0; window < 2; window++) {
        CONTROL("acceltap_start");
        MUST(cudaGraphLaunch(executable, stream));
        launch_many(first, 5, stream);
        CONTROL("acceltap_stop");
        MUST(cudaGraphLaunch(executable, stream));
        launch_many(first, 500, stream);
    }
}

static _Alignas(8) uint8_t own_buffer[1 << 20];

static void lend(uint8_t **data, size_t *size, size_t *most_records)
{
    *data = own_buffer;
    *size = sizeof(own_buffer);
    *most_records = 0;
}

static void take_back(CUcontext context, uint32_t id, uint8_t *data, size_t size, size_t used)
{
    MUST(data != own_buffer);
    for (CUpti_Activity *each = NULL; !CUPTI(cuptiActivityGetNextRecord)(data, used, &each);) {
        const CUpti_ActivityKernel9 *kernel = (const void *)each;
        MUST(each->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
        printf("%s %d\n", kernel->name, (int)(kernel->end - kernel->start));
    }
}

static void on_call(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *call)
{
    puts("a callback that was not asked for");
}

static void profile(void)
{
    CUpti_SubscriberHandle subscriber;
    MUST(CUPTI(cuptiSubscribe)(&subscriber, on_call, NULL));
    MUST(CUPTI(cuptiActivityRegisterCallbacks)(lend, take_back));
    MUST(CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    MUST(cudaMemsetAsync(memory, 0, 16, stream));
    launch_many(second, 3, stream);
    MUST(CUPTI(cuptiActivityFlushAll)(0));
}

static void profile_later(void)
{
    launch_many(first, 4, stream);
    launch_many(first, 4, stream);
    profile();
}

int main(int count, char **arguments)
{
#define CASE(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(kinds),   CASE(long_kernels), CASE(threads),   CASE(unfinished),
                 CASE(killed),  CASE(forked),       CASE(overtaken), CASE(paused),
                 CASE(profile), CASE(profile_later)};
    MUST(cudaStreamCreate(&stream));
    MUST(cudaMalloc((void **)&memory, 8192));
    MUST(cudaMallocHost(&pinned, 4096));
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
        if (strcmp(arguments[count - 1], cases[i].name) == 0)
            cases[i].run();
    return 0;
}
