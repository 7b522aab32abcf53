/* ledger_threads THREADS CALLS: each thread makes that many calls, or calls for ever if it is 0. */
#include "tests/system/support/ledger.h"

static pthread_barrier_t all_alive;
static uint64_t calls_each;

static void *work(void *lane)
{
    ledger_calls((uintptr_t)lane, 1);
    pthread_barrier_wait(&all_alive);
    ledger_calls((uintptr_t)lane, calls_each - 1);
    return NULL;
}

int main(int count, char **arguments)
{
    CHECK(count == 3);
    unsigned threads = atoi(arguments[1]);
    calls_each = strtoull(arguments[2], NULL, 10);
    CHECK(threads >= 1 && threads <= LANES);
    ledger_create();
    pthread_barrier_init(&all_alive, NULL, threads);
    pthread_t others[LANES];
    for (unsigned lane = 1; lane < threads; lane++)
        others[lane] = thread_start(work, lane);
    work(NULL);
    for (unsigned lane = 1; lane < threads; lane++)
        pthread_join(others[lane], NULL);
    ledger_print();
    return 0;
}
