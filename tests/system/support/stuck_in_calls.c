/* Hangs one thread in a launch and one in a read of 3 MiB, then waits for the test. */
#include <semaphore.h>

#include "tests/system/support/ledger.h"

static sem_t stuck;

static void hang(const char *function)
{
    if (strcmp(function, "clFlush") == 0)
        return;
    sem_post(&stuck);
    for (;;)
        pause();
}

/* The argument is the number of earlier calls, which decides how full the ring is. */
static void *launch(void *earlier)
{
    ledger_calls(0, (uintptr_t)earlier);
    clFlush(scene.queue);
    clEnqueueNDRangeKernel(scene.queue, scene.kernel, 1, NULL, &(size_t){64}, NULL, 0, NULL, NULL);
    return NULL;
}

static void *copy(void *unused)
{
    clGetKernelInfo(scene.kernel, CL_KERNEL_NUM_ARGS, 0, NULL, NULL);
    clEnqueueReadBuffer(scene.queue, scene.buffer, CL_TRUE, 0, 3 << 20, payload, 0, NULL, NULL);
    return NULL;
}

int main(void)
{
    ledger_create();
    sem_init(&stuck, 0, 0);
    mock_on_call(hang);
    thread_start(launch, 10000);
    thread_start(copy, 0);
    sem_wait(&stuck);
    sem_wait(&stuck);
    wait_for_test();
    return 0;
}
