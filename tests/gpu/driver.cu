/*
 * Measures what a simulated device must imitate: the cost of calls, which of them wait for the
 * device, how much work can be queued, and what a pair of events reads. acceltap takes no part.
 */
#include <algorithm>
#include <chrono>
#include <functional>
#include <stdio.h>
#include <stdlib.h>
#include <vector>

#define CHECK(call) check(call, #call)

using Action = std::function<void()>;

enum { BIG = 64 << 20, BUSY_US = 50000 };

static cudaStream_t stream, other;
static cudaEvent_t first, second, untimed;
static char *device, *pinned, *pageable;

__global__ void empty()
{
}

template <int copy> __global__ void unloaded()
{
}

__global__ void spin(long long ns)
{
    long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < ns);
}

static void check(cudaError_t status, const char *call)
{
    if (status == cudaSuccess)
        return;
    fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(status));
    exit(1);
}

static double microseconds(const Action &action)
{
    auto start = std::chrono::steady_clock::now();
    action();
    std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    return time.count();
}

static double median(int count, const std::function<double()> &measure)
{
    std::vector<double> values(count);
    std::generate(values.begin(), values.end(), measure);
    std::sort(values.begin(), values.end());
    return values[count / 2];
}

static void launch(long long us = 0, cudaStream_t on = stream)
{
    if (us)
        spin<<<1, 1, 0, on>>>(us * 1000);
    else
        empty<<<1, 1, 0, on>>>();
}

static void record(cudaEvent_t event)
{
    CHECK(cudaEventRecord(event, stream));
}

static void wait()
{
    CHECK(cudaDeviceSynchronize());
}

static double between_events()
{
    float milliseconds = 0;
    CHECK(cudaEventElapsedTime(&milliseconds, first, second));
    return milliseconds * 1e3;
}

static void copy(void *to, void *from, size_t bytes, cudaStream_t on = stream)
{
    CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, on));
}

/* On the device, it is timed behind a long kernel, so that the host's pace does not show. */
static void print_cost(const char *name, const Action &action)
{
    enum { TIMES = 200 };
    auto repeat = [&] {
        for (int i = 0; i < TIMES; i++)
            action();
    };
    double host = median(21, [&] { return wait(), microseconds(repeat); });
    double busy = median(5, [&] {
        cudaEvent_t start, end;
        float milliseconds = 0;
        CHECK(cudaEventCreate(&start));
        CHECK(cudaEventCreate(&end));
        launch(10000), record(start), repeat(), record(end), wait();
        CHECK(cudaEventElapsedTime(&milliseconds, start, end));
        return milliseconds * 1e3;
    });
    printf("cost   %-40s host %6.2f us, stream %6.2f us\n", name, host / TIMES, busy / TIMES);
}

static void print_costs()
{
    cudaGraph_t captured;
    cudaGraphExec_t graph;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 20; i++)
        launch();
    CHECK(cudaStreamEndCapture(stream, &captured));
    CHECK(cudaGraphInstantiateWithFlags(&graph, captured, 0));
    print_cost("empty kernel", [] { launch(); });
    print_cost("event", [] { record(first); });
    print_cost("event without a time", [] { record(untimed); });
    print_cost("empty kernel and an event", [] { launch(), record(second); });
    print_cost("empty kernel between events", [] { record(first), launch(), record(second); });
    print_cost("graph of 20 empty kernels", [&] { CHECK(cudaGraphLaunch(graph, stream)); });
    print_cost("4 pinned bytes to the device", [] { copy(device, pinned, 4); });
    print_cost("4 pinned bytes from the device", [] { copy(pinned, device, 4); });
    print_cost("4 bytes within the device", [] { copy(device, device + 256, 4); });
    print_cost("fill of 4 bytes", [] { CHECK(cudaMemsetAsync(device, 0, 4, stream)); });
}

static void print_time(const char *name, const Action &action)
{
    printf("time   %-40s %9.2f us\n", name,
           median(51, [&] { return wait(), microseconds(action); }));
}

static void print_times()
{
    void *memory;
    auto finish = [] { CHECK(cudaStreamSynchronize(stream)); };
    print_time("reading two events", [] { between_events(); });
    print_time("query of an event", [] { CHECK(cudaEventQuery(second)); });
    print_time("wait for an idle stream", finish);
    print_time("empty kernel and its wait", [&] { launch(), finish(); });
    print_time("4 bytes read back and their wait", [&] { copy(pinned, device, 4), finish(); });
    print_time("allocation and release of 64 MiB", [&] {
        CHECK(cudaMalloc(&memory, BIG));
        CHECK(cudaFree(memory));
    });
    print_time("64 MiB to the device, pinned", [&] { copy(device, pinned, BIG), finish(); });
    print_time("64 MiB to the device, pageable", [&] { copy(device, pageable, BIG), finish(); });
    print_time("64 MiB from the device, pinned", [&] { copy(pinned, device, BIG), finish(); });
    print_time("64 MiB from the device, pageable", [&] { copy(pageable, device, BIG), finish(); });
}

static void print_readings()
{
    for (long long us : {0, 2, 10, 100, 1000}) {
        auto read = [=] {
            return record(first), launch(us), record(second), wait(), between_events();
        };
        printf("pair   around %4lld us: %8.2f us on an idle stream, %8.2f on a busy one\n", us,
               median(101, read), median(101, [&] { return launch(200), read(); }));
    }
    double host = microseconds([] { record(first), launch(2000000), record(second), wait(); });
    printf("clock  the device's gains %.1f parts in a million\n",
           (between_events() / host - 1) * 1e6);
}

static void print_depth(const char *name, const Action &action)
{
    int count = 0;
    launch(10 * BUSY_US), launch(10 * BUSY_US, other);
    while (count < 50000 && microseconds(action) < BUSY_US)
        count++;
    wait();
    printf("queue  %-40s %d before one blocks\n", name, count);
}

static void print_depths()
{
    print_depth("kernels", [] { launch(); });
    print_depth("kernels on each of two streams", [] { launch(), launch(0, other); });
    print_depth("kernels between events", [] { record(first), launch(), record(second); });
    print_depth("events", [] { record(first); });
    print_depth("pinned copies", [] { copy(device, pinned, 4); });
    print_depth("pageable copies of 4 KiB", [] { copy(device, pageable, 4096); });
}

/* Prepared while the device is idle, then called while the default stream, or another, is busy. */
static void print_blocking(
    const char *name, const Action &action, const Action &prepare = [] {})
{
    const char *answers[2];
    for (int on_other = 0; on_other < 2; on_other++) {
        prepare(), wait(), launch(BUSY_US, on_other ? other : nullptr);
        answers[on_other] = microseconds(action) > 0.8 * BUSY_US ? "waits" : "no";
        wait();
    }
    printf("blocks %-40s own stream: %-5s  other stream: %s\n", name, answers[0], answers[1]);
}

static void print_blockings()
{
    static void *memory;
    static int turn;
    for (size_t bytes : {4, 64 << 10, 128 << 10, 1 << 20, 2 << 20, 4 << 20, 64 << 20}) {
        printf("       %zu bytes:\n", bytes);
        print_blocking("async to the device, pageable", [=] { copy(device, pageable, bytes, 0); });
        print_blocking("cudaMemcpy to the device, pageable",
                       [=] { CHECK(cudaMemcpy(device, pageable, bytes, cudaMemcpyDefault)); });
    }
    print_blocking("async from the device, pageable", [] { copy(pageable, device, 4, 0); });
    print_blocking("async from the device, pinned", [] { copy(pinned, device, 4, 0); });
    print_blocking("async within the host", [] { copy(pinned, pageable, 4, 0); });
    print_blocking("cudaMemcpy to the device, pinned",
                   [] { CHECK(cudaMemcpy(device, pinned, 4, cudaMemcpyDefault)); });
    print_blocking("cudaMemcpy within the device",
                   [] { CHECK(cudaMemcpy(device, device + 256, 4, cudaMemcpyDefault)); });
    print_blocking("cudaMemset", [] { CHECK(cudaMemset(device, 0, 4)); });
    auto allocate = [] { CHECK(cudaMalloc(&memory, BIG)); };
    auto pin = [] { CHECK(cudaMallocHost(&memory, 4096)); };
    auto pool = [] { CHECK(cudaMallocAsync(&memory, BIG, 0)); };
    print_blocking("cudaMalloc", allocate);
    print_blocking(
        "cudaFree", [] { CHECK(cudaFree(memory)); }, allocate);
    print_blocking("cudaMallocHost", pin);
    print_blocking(
        "cudaFreeHost", [] { CHECK(cudaFreeHost(memory)); }, pin);
    print_blocking("cudaMallocAsync", pool);
    print_blocking(
        "cudaFreeAsync", [] { CHECK(cudaFreeAsync(memory, 0)); }, pool);
    print_blocking(
        "cudaHostUnregister", [] { CHECK(cudaHostUnregister(pageable)); },
        [] { CHECK(cudaHostRegister(pageable, 4096, 0)); });
    print_blocking("a kernel's first launch",
                   [] { (turn++ ? unloaded<0> : unloaded<1>)<<<1, 1>>>(); });
}

int main()
{
    cudaDeviceProp properties;
    CHECK(cudaGetDeviceProperties(&properties, 0));
    printf("%s\n", properties.name);
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    CHECK(cudaEventCreate(&first));
    CHECK(cudaEventCreate(&second));
    CHECK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    CHECK(cudaMalloc(&device, BIG));
    CHECK(cudaMallocHost(&pinned, BIG));
    pageable = new char[BIG]();
    launch(), launch(1), wait();
    print_costs();
    print_times();
    print_readings();
    print_depths();
    print_blockings();
    return 0;
}
