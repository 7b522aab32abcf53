/* ledger_thread_lives SCENARIO COUNT: calls at the awkward moments of a thread's life. */
#include <setjmp.h>
#include <sys/time.h>

#include "tests/system/support/ledger.h"

#define AT_ONCE 4

static uint64_t amount;

static void short_lived(void)
{
    for (uint64_t started = 0; started < amount; started += AT_ONCE) {
        pthread_t threads[AT_ONCE];
        for (unsigned lane = 0; lane < AT_ONCE; lane++)
            threads[lane] = ledger_thread(lane, 1);
        for (unsigned lane = 0; lane < AT_ONCE; lane++)
            pthread_join(threads[lane], NULL);
    }
    wait_for_test();
}

static pthread_key_t key;

/* Setting the key again makes this run in every round of destructors, up to the last. */
static void destroy(void *value)
{
    ledger_calls(1, 1);
    pthread_setspecific(key, value);
}

static void *set_key(void *calls_first)
{
    ledger_calls(1, (uintptr_t)calls_first);
    pthread_setspecific(key, &key);
    return NULL;
}

static void destructors(void)
{
    pthread_key_create(&key, destroy);
    for (uint64_t i = 0; i < amount; i++)
        pthread_join(thread_start(set_key, i % 2), NULL);
}

static void *call_steadily(void *lane)
{
    for (;;) {
        ledger_calls((uintptr_t)lane, 50);
        usleep(1);
    }
    return NULL;
}

static void during_exit(void)
{
    for (unsigned lane = 1; lane <= AT_ONCE; lane++)
        thread_start(call_steadily, lane);
    for (unsigned lane = 1; lane <= AT_ONCE; lane++)
        ledger_await(lane, amount);
}

static void *outlive(void *main_thread)
{
    pthread_join((pthread_t)main_thread, NULL);
    ledger_calls(1, amount);
    return NULL;
}

static void main_leaves_first(void)
{
    thread_start(outlive, (uintptr_t)pthread_self());
    pthread_exit(NULL);
}

/* Each signal is set off anew, so that a slow machine still gets to run what it interrupts. */
static void arm_timer(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20}, NULL);
}

static void catch_timer(void (*handler)(int), int flags)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

static void call_in_handler(int number)
{
    ledger_calls(1, 1);
}

static void storm_with(int flags)
{
    catch_timer(call_in_handler, flags);
    for (uint64_t i = 0; i < amount; i++) {
        arm_timer();
        for (int calls = 0; ledger[1].returned == i; calls++)
            ledger_calls(0, calls < 300);
    }
}

static void storm(void)
{
    storm_with(0);
}

static void storm_on_own_stack(void)
{
    static char stack[256 << 10];
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL) == 0);
    storm_with(SA_ONSTACK);
}

/* Here the handler's frames lie above those that it interrupts. */
static void storm_on_higher_stack(void)
{
    char stack[256 << 10];
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL) == 0);
    storm_with(SA_ONSTACK);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

static sigjmp_buf landing;

static void jump_out(int number)
{
    ledger_calls(1, 1);
    siglongjmp(landing, 1);
}

/* Prints the number of each call that a jump cut short. */
static void jumps(void)
{
    catch_timer(jump_out, 0);
    sigsetjmp(landing, 1);
    unsigned long long begun = ledger[0].begun;
    if (atomic_exchange(&ledger[0].returned, begun) != begun)
        printf("%llu\n", begun);
    if (ledger[1].returned < amount) {
        arm_timer();
        for (int calls = 0;; calls += calls < 300)
            ledger_calls(0, calls < 300);
    }
    ledger_calls(0, 100);
}

static void go_deeper(const char *function)
{
    static uint64_t depth;
    if (++depth < amount)
        CHECK(clFinish(scene.queue) == CL_SUCCESS);
}

static void nesting(void)
{
    mock_on_call(go_deeper);
    CHECK(clFinish(scene.queue) == CL_SUCCESS);
    ledger_calls(0, 10);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        {"short_lived", short_lived},
        {"destructors", destructors},
        {"during_exit", during_exit},
        {"main_leaves_first", main_leaves_first},
        {"storm", storm},
        {"storm_on_own_stack", storm_on_own_stack},
        {"storm_on_higher_stack", storm_on_higher_stack},
        {"jumps", jumps},
        {"nesting", nesting},
        {NULL, NULL},
    };
    CHECK(count == 3);
    amount = strtoull(arguments[2], NULL, 10);
    ledger_create();
    scenario_play(scenarios, arguments[1]);
    return 0;
}
