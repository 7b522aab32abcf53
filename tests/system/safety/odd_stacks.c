/* odd_stacks SCENARIO: leaves calls by other ways than returning, or makes them on other stacks. */
#include <limits.h>
#include <setjmp.h>
#include <ucontext.h>

#include "tests/system/support/ledger.h"

/* More than a ring holds, and more than it has slots for open calls. */
#define CALLS 6000
#define ROUNDS 600

static jmp_buf landing;

static void jump(const char *function)
{
    longjmp(landing, 1);
}

static void long_jumps(void)
{
    mock_on_call(jump);
    for (volatile int round = 0; round < ROUNDS; round++)
        if (!setjmp(landing))
            clFinish(scene.queue);
}

static void cancel_self(const char *function)
{
    pthread_cancel(pthread_self());
    pthread_testcancel();
}

static void say(void *text)
{
    puts(text);
}

static void *finish_with_cleanup(void *unused)
{
    pthread_cleanup_push(say, "cleaned up");
    clFinish(scene.queue);
    pthread_cleanup_pop(0);
    return NULL;
}

static void expect_cancelled(void *(*work)(void *))
{
    void *result = NULL;
    pthread_join(thread_start(work, 0), &result);
    CHECK(result == PTHREAD_CANCELED);
}

static void cancellation(void)
{
    mock_on_call(cancel_self);
    expect_cancelled(finish_with_cleanup);
}

static void *call_while_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    ledger_calls(1, CALLS);
    pthread_testcancel();
    return NULL;
}

static void pending_cancellation(void)
{
    expect_cancelled(call_while_cancelled);
    CHECK(ledger[1].returned == CALLS);
}

static void smallest_thread(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, &attributes, ledger_work, (void *)(CALLS * LANES + 1)) == 0);
    pthread_join(thread, NULL);
}

static ucontext_t scheduler, coroutines[2], *current;

/* The stack lies between two pages that cannot be touched. Returns its lowest address. */
static char *fenced_stack(size_t size)
{
    size_t page = sysconf(_SC_PAGESIZE), rounded = (size + page - 1) / page * page;
    char *start = mmap(NULL, rounded + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(start + page, rounded, PROT_READ | PROT_WRITE) == 0);
    return start + page + rounded - size;
}

static void prepare(ucontext_t *coroutine, void (*work)(void), size_t size)
{
    getcontext(coroutine);
    coroutine->uc_stack = (stack_t){.ss_sp = fenced_stack(size), .ss_size = size};
    coroutine->uc_link = &scheduler;
    makecontext(coroutine, work, 0);
}

static void *resume(void *coroutine)
{
    current = coroutine;
    swapcontext(&scheduler, coroutine);
    return NULL;
}

static void yield(const char *function)
{
    swapcontext(current, &scheduler);
}

static void make_calls(void)
{
    ledger_calls(1, CALLS);
    clGetKernelInfo(scene.kernel, CL_KERNEL_NUM_ARGS, 0, NULL, NULL);
}

/* With AVX-512, the loader takes over 3 KiB to bind one of the mock's own calls. */
static void small_coroutine(void)
{
    prepare(coroutines, make_calls, 4608);
    resume(coroutines);
}

static void keep_finishing(void)
{
    for (int round = 0; round < ROUNDS / 2; round++)
        CHECK(clFinish(scene.queue) == CL_SUCCESS);
}

static void alternate(bool on_new_threads)
{
    mock_on_call(yield);
    prepare(&coroutines[0], keep_finishing, 64 << 10);
    prepare(&coroutines[1], keep_finishing, 64 << 10);
    for (int turn = 0; turn < ROUNDS + 2; turn++) {
        ucontext_t *coroutine = &coroutines[turn % 2];
        if (on_new_threads && turn / 2 % 2)
            pthread_join(thread_start(resume, (uintptr_t)coroutine), NULL);
        else
            resume(coroutine);
    }
}

static void interleaved_coroutines(void)
{
    alternate(false);
}

static void coroutines_outliving_threads(void)
{
    alternate(true);
}

static void finish_once(void)
{
    CHECK(clFinish(scene.queue) == CL_SUCCESS);
}

static void migrating_coroutine(void)
{
    mock_on_call(yield);
    for (int round = 0; round < ROUNDS; round++) {
        prepare(coroutines, finish_once, 64 << 10);
        resume(coroutines);
        pthread_join(thread_start(resume, (uintptr_t)coroutines), NULL);
    }
}

static mock_weigh *weigh;
static double weight;

static void weigh_once(void)
{
    weight = weigh(1.5, 2, 3.5F, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13.5);
}

static void top_of_stack(void)
{
    weigh = (mock_weigh *)(uintptr_t)clGetExtensionFunctionAddressForPlatform(NULL, "clWeighMOCK");
    prepare(coroutines, weigh_once, 64 << 10);
    resume(coroutines);
    printf("%g\n", weight);
}

static void trap(const char *function)
{
    raise(SIGTRAP);
}

static __attribute__((noinline)) void caller_of_runtime(void)
{
    mock_on_call(trap);
    CHECK(clFinish(scene.queue) == CL_SUCCESS);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        {"longjmp", long_jumps},
        {"cancellation", cancellation},
        {"pending_cancellation", pending_cancellation},
        {"smallest_thread", smallest_thread},
        {"small_coroutine", small_coroutine},
        {"interleaved_coroutines", interleaved_coroutines},
        {"migrating_coroutine", migrating_coroutine},
        {"coroutines_outliving_threads", coroutines_outliving_threads},
        {"top_of_stack", top_of_stack},
        {"breakpoint", caller_of_runtime},
        {NULL, NULL},
    };
    CHECK(count == 2);
    ledger_create();
    scenario_play(scenarios, arguments[1]);
    ledger_calls(0, 10);
    ledger_print();
    return 0;
}
