/* ledger_deaths HOW CALLS: makes that many calls on each of two threads, then ends in that way. */
#include "tests/system/support/ledger.h"

static void killed(void)
{
    kill(getpid(), SIGKILL);
}

static void terminated(void)
{
    raise(SIGTERM);
}

static void segfault(void)
{
    *(volatile int *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

static void exit_at_once(void)
{
    _exit(7);
}

static void exit_as_in_c99(void)
{
    _Exit(7);
}

static void exit_quickly(void)
{
    quick_exit(7);
}

static void on_signal(int number)
{
    _exit(7);
}

/* The stack has room for a signal frame, and none for writing files. */
static void exit_in_handler(void)
{
    size_t page = sysconf(_SC_PAGESIZE), size = 24 << 10;
    char *stack =
        mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(stack, page, PROT_NONE) == 0);
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack + page, .ss_size = size}, NULL) == 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    segfault();
}

/* This covers the free space at the heap's end, so the next malloc() that needs it would abort. */
static void exit_with_corrupt_heap(void)
{
    char *volatile block = malloc(64);
    char *end = sbrk(0);
    char *start = (char *)((uintptr_t)block & -(uintptr_t)4096);
    CHECK(start < end && end - start < 64 << 20);
    memset(start, 0xa5, end - start);
    _exit(7);
}

/* Making kernels takes the lock on the names, so the signal may also find that held. */
static void exit_amid_calls(void)
{
    signal(SIGALRM, on_signal);
    ualarm(200, 0);
    for (unsigned i = 0; i < 10000; i++) {
        char name[32];
        snprintf(name, sizeof(name), "kernel%u", i);
        clReleaseKernel(clCreateKernel(NULL, name, NULL));
        ledger_calls(0, 1);
    }
    pause();
}

static void *exit_too(void *unused)
{
    _exit(7);
}

static void two_exits_at_once(void)
{
    thread_start(exit_too, 0);
    exit(7);
}

static atomic_bool is_about_to_call;

static void *flush(void *unused)
{
    is_about_to_call = true;
    clFlush(scene.queue);
    return NULL;
}

/* The first call of a function is held up by its new thread's ring, and the second overtakes it. */
static void killed_after_overtaking(void)
{
    ledger_calls(0, 1);
    thread_start(flush, 0);
    while (!is_about_to_call)
        continue;
    for (volatile int spins = 0; spins < 100000; spins++)
        continue;
    clFlush(scene.queue);
    killed();
}

static void exec_other(void)
{
    execl("/bin/sh", "sh", "-c", "exit 7", (char *)NULL);
}

static void exec_self(void)
{
    execl("/proc/self/exe", program_invocation_name, "second_image", "10", (char *)NULL);
}

int main(int count, char **arguments)
{
    static const struct scenario endings[] = {
        {"sigkill", killed},
        {"sigterm", terminated},
        {"segfault", segfault},
        {"abort", abort},
        {"_exit", exit_at_once},
        {"_Exit", exit_as_in_c99},
        {"quick_exit", exit_quickly},
        {"_exit_in_handler", exit_in_handler},
        {"_exit_with_corrupt_heap", exit_with_corrupt_heap},
        {"_exit_amid_calls", exit_amid_calls},
        {"two_exits_at_once", two_exits_at_once},
        {"overtaking", killed_after_overtaking},
        {"exec", exec_other},
        {"exec_self", exec_self},
        {NULL, NULL},
    };
    CHECK(count == 3);
    uint64_t calls = strtoull(arguments[2], NULL, 10);
    if (strcmp(arguments[1], "second_image") == 0) {
        ledger_join();
        ledger_calls(2, calls);
        return 0;
    }
    ledger_create();
    if (calls) {
        pthread_t other = ledger_thread(1, calls);
        ledger_calls(0, calls);
        pthread_join(other, NULL);
    }
    ledger_print();
    scenario_play(endings, arguments[1]);
    return 98;
}
